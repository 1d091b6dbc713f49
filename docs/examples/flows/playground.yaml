appId: com.example.demo
tags: [smoke]
---
- launchApp
- openLink: demo://playground
- tapOn:
    text: Twin
    index: 1
- copyTextFrom:
    id: status
- assertTrue: ${maestro.copiedText.endsWith('on Twin')}
- tapOn:
    id: notes
- pasteText
- hideKeyboard
- assertVisible:
    id: notes
    text: .* on Twin
