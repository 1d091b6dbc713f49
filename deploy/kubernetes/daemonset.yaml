apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: uiwire
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: uiwire}
  updateStrategy:
    # Two pods on a host cannot share its phones or its state.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  # Longer than a node's entry in etcd outlives it, so each is back before the next goes.
  minReadySeconds: 15
  template:
    metadata:
      labels: {app.kubernetes.io/name: uiwire}
    spec:
      nodeSelector: {uiwire/phones: "true"}
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Over preStop, --drain_timeout, and 10 s to leave the phones and the state in order.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 950
        runAsGroup: 950
        fsGroup: 950
        seccompProfile: {type: RuntimeDefault}

      initContainers:
        # The kubelet makes the host's folder as root, and fsGroup does not apply to it.
        - name: own-state
          image: uiwire
          command: [install, -d, -o, "950", -g, "950", -m, "700", /var/lib/uiwire]
          securityContext:
            runAsNonRoot: false
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [CHOWN, FOWNER]}
          resources:
            requests: {cpu: 10m, memory: 16Mi}
          volumeMounts:
            - {name: state, mountPath: /var/lib/uiwire}

        # A sidecar stops last, so the drain still has its phones.
        - name: adb
          image: uiwire
          restartPolicy: Always
          command: [tini, --, adb, -P, "5037", server, nodaemon]
          env:
            - {name: HOME, value: /home/adb}
            # libusb learns of new phones from udev, whose events do not reach a pod.
            - {name: ADB_LIBUSB, value: "0"}
          securityContext:
            # Short of a device plugin, nothing else lets a container open a device.
            privileged: true
            runAsUser: 951
            runAsGroup: 46 # plugdev, to which Debian's udev rules give phones.
            readOnlyRootFilesystem: true
          livenessProbe:
            # With -H, the client never starts a server of its own.
            exec: {command: [adb, -H, 127.0.0.1, devices]}
            periodSeconds: 20
            timeoutSeconds: 10
          resources:
            requests: {cpu: 100m, memory: 64Mi}
          volumeMounts:
            - {name: usb, mountPath: /dev/bus/usb}
            # Not ADB_VENDOR_KEYS: a phone's prompt is always for the key in HOME.
            - {name: adb-key, mountPath: /home/adb/.android, readOnly: true}

      containers:
        - name: uiwired
          image: uiwire
          # A pod's address is not known when the certificate is made, but its DNS name,
          # such as 10-1-2-3.uiwire.pod.cluster.local, fits a wildcard. Unlike a name under
          # a Service, it resolves at once, and whether or not the pod is ready.
          command:
            - tini
            - --
            - bash
            - -c
            - exec uiwired --advertise="${POD_IP//./-}.$NAMESPACE.pod.$CLUSTER_DOMAIN:50051" "$@"
            - uiwired
          args:
            - --node=$(NODE)
            - --listen=0.0.0.0:50051
            - --http_listen=0.0.0.0:9464
            - --adb_server=127.0.0.1:5037
            - --state_dir=/var/lib/uiwire
            - --tokens=/etc/uiwire/tokens/tokens
            - --tls_cert=/etc/uiwire/tls/tls.crt
            - --tls_key=/etc/uiwire/tls/tls.key
            - --node_ca=/etc/uiwire/tls/ca.crt
            - --etcd=$(ETCD)
            - --etcd_ca=/etc/uiwire/etcd/ca.crt
            - --etcd_cert=/etc/uiwire/etcd/tls.crt
            - --etcd_key=/etc/uiwire/etcd/tls.key
            - --drain_timeout=20s
            - --log_format=json
          envFrom:
            - configMapRef: {name: uiwire}
          env:
            # The host's name and not the pod's, since ids must outlive the pod.
            - name: NODE
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - name: NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9464}
          # Not /readyz, which fails while adb is down: restarting uiwired would not help.
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 2
          lifecycle:
            # So that the Service stops sending new clients before calls are refused.
            preStop:
              exec: {command: [sleep, "5"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
          volumeMounts:
            - {name: state, mountPath: /var/lib/uiwire}
            - {name: tmp, mountPath: /tmp}
            # Whole folders, since a subPath would never see a change.
            - {name: tokens, mountPath: /etc/uiwire/tokens, readOnly: true}
            - {name: tls, mountPath: /etc/uiwire/tls, readOnly: true}
            - {name: etcd, mountPath: /etc/uiwire/etcd, readOnly: true}

      volumes:
        # Apart from the Debian package's folder, which has another owner.
        - name: state
          hostPath: {path: /var/lib/uiwire-pod, type: DirectoryOrCreate}
        - name: usb
          hostPath: {path: /dev/bus/usb, type: Directory}
        - name: tmp
          emptyDir: {}
        - name: adb-key
          secret: {secretName: uiwire-adb, defaultMode: 0440}
        - name: tokens
          secret: {secretName: uiwire-tokens, defaultMode: 0440}
        - name: tls
          secret: {secretName: uiwire-tls, defaultMode: 0440}
        - name: etcd
          secret: {secretName: uiwire-etcd, defaultMode: 0440}
