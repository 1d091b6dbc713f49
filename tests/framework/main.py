"""Runs every test_*.py, and then stops their phone. check-agent runs this."""

import sys
import unittest

from harness import phone

try:
    unittest.main(module=None, argv=[sys.argv[0], "discover", *sys.argv[1:]])
finally:
    phone.stop()
