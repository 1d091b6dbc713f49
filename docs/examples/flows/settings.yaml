appId: com.example.demo
tags: [settings]
env:
  SETTING: Night light
---
- runFlow: shared/sign-in.yaml
- tapOn: Settings
- scrollUntilVisible:
    element: ${SETTING}
- tapOn: ${SETTING}
- assertVisible:
    label: ${SETTING} is on
    containsChild: ${SETTING}
    containsDescendants:
      - id: switch
        checked: true
