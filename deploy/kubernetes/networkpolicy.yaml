apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: uiwire
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: uiwire}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {uiwire/clients: "true"}
        - podSelector:
            matchLabels: {app.kubernetes.io/name: uiwire}
      ports:
        - port: 50051
    # These pages have no authentication. A policy never blocks the kubelet's probes.
    - from:
        - namespaceSelector:
            matchLabels: {uiwire/metrics: "true"}
      ports:
        - port: 9464
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: uiwire}
      ports:
        - port: 50051
    # An etcd outside the cluster needs an ipBlock here.
    - to:
        - namespaceSelector:
            matchLabels: {uiwire/etcd: "true"}
      ports:
        - port: 2379
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
          podSelector:
            matchLabels: {k8s-app: kube-dns}
      ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
