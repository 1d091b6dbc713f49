appId: com.example.demo
tags: [smoke]
---
- launchApp: {clearState: true}
- tapOn: {id: email}
- inputText: ada@example.com
- tapOn: {id: password}
- inputText: correct horse
- tapOn: Sign in
- tapOn: Allow
- assertVisible: Welcome
