# Only a folder's top level is run, so this file runs only where it is included.
appId: com.example.demo
---
- launchApp:
    clearState: true
- tapOn:
    id: email
- inputText: ${EMAIL || 'ada@example.com'}
- tapOn:
    id: password
- inputText: ${PASSWORD || 'correct horse'}
- tapOn: Sign in
- runFlow:
    when:
      visible: Allow Demo to send you notifications?
    commands:
      - tapOn: Allow
- assertVisible: Welcome
