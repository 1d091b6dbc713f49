# Fails on purpose, to show a report: the app says "Welcome".
# Leave it out with --exclude-tags fails.
appId: com.example.demo
tags: [fails]
---
- launchApp
- openLink: demo://home
- extendedWaitUntil:
    visible: Welcome back
    timeout: 1000
