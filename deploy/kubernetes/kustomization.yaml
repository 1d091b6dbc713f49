# docs/kubernetes.md lists what to set, and the secrets to create.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: uiwire
resources:
  - namespace.yaml
  - daemonset.yaml
  - service.yaml
  - networkpolicy.yaml

# No image is published. Build deploy/Dockerfile, and name yours here.
images:
  - name: uiwire
    newName: uiwire
    newTag: local

configMapGenerator:
  - name: uiwire
    literals:
      # HOST:PORT[,...]. networkpolicy.yaml must let the pods reach it.
      - ETCD=etcd.etcd.svc:2379
      - CLUSTER_DOMAIN=cluster.local
