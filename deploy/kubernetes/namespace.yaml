apiVersion: v1
kind: Namespace
metadata:
  name: uiwire
  labels:
    # No stricter level allows USB or a host's folder.
    pod-security.kubernetes.io/enforce: privileged
