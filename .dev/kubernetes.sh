# shellcheck shell=bash
# shellcheck disable=SC2154 # begin_scratch sets $scratch.
# `./dev kubernetes` checks deploy/kubernetes against a real API server, and runs the
# containers' commands as plain processes. UIWIRE_BIN names binaries that are already built.

tools=$PWD/build/tools/kubernetes-1.34
PATH=$tools/bin:$PATH

fail() {
  echo "kubernetes: $*" >&2
  exit 1
}

# refused WHAT TEXT COMMAND...: the command must fail and print the text.
refused() {
  local output
  ! output=$("${@:3}" 2>&1) || fail "$1 was accepted"
  [[ $output == *"$2"* ]] || fail "$1 was refused, but not with \`$2\`: $output"
  echo "ok  $1 is refused"
}

# eventually WHAT COMMAND...: the command must succeed within two minutes.
eventually() {
  local deadline=$((SECONDS + 120))
  until "${@:2}" >"$scratch/attempt.log" 2>&1; do
    if ((SECONDS > deadline)); then
      tail -n 5 "$scratch"/*.log >&2
      fail "timed out: $1"
    fi
    sleep 0.3
  done
  echo "ok  $1"
}

# spawn NAME COMMAND...: like launch, for a program that is asked whether it is up.
spawn() {
  "${@:2}" >"$scratch/$1.log" 2>&1 &
  started+=($!)
}

prepare() {
  need_packages adb bubblewrap curl jq openssl tini
  need_etcd
  [[ -n ${UIWIRE_BIN:-} ]] || build uiwired uiwire uiwire-sim
  [[ -x $tools/bin/kube-apiserver && -x $tools/bin/kubectl ]] && return
  command -v micromamba >/dev/null || fail "micromamba is needed, to fetch Kubernetes"
  say "Fetching Kubernetes"
  micromamba create -qy -p "$tools" --override-channels -c conda-forge \
    kubernetes-server=1.34 kubernetes-client=1.34
}

# certify NAME SUBJECT: makes NAME.crt and NAME.key, for a server or a client.
certify() {
  openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj "$2" -CA etcd-ca.crt -CAkey etcd-ca.key \
    -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1,DNS:etcd.etcd.svc \
    -keyout "$1.key" -out "$1.crt" 2>/dev/null
}

# One etcd serves both the API server and the farm.
start_cluster() {
  say "Starting etcd and $(kube-apiserver --version)"
  openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=throwaway \
    -keyout etcd-ca.key -out etcd-ca.crt 2>/dev/null
  certify server /CN=server
  certify etcd /CN=uiwire
  certify admin /O=system:masters/CN=admin
  launch etcd 'ready to serve client requests' etcd --data-dir=etcd-data \
    --{listen,advertise}-client-urls=https://127.0.0.1:2379 --client-cert-auth \
    --trusted-ca-file=etcd-ca.crt --cert-file=server.crt --key-file=server.key
  spawn apiserver kube-apiserver --{bind,advertise}-address=127.0.0.1 --secure-port=6443 \
    --endpoint-reconciler-type=none --service-cluster-ip-range=10.96.0.0/24 --allow-privileged \
    --etcd-servers=https://127.0.0.1:2379 --etcd-cafile=etcd-ca.crt \
    --etcd-certfile=server.crt --etcd-keyfile=server.key \
    --tls-cert-file=server.crt --tls-private-key-file=server.key --client-ca-file=etcd-ca.crt \
    --service-account-{key,signing-key}-file=server.key --service-account-issuer=throwaway \
    --authorization-mode=RBAC --disable-admission-plugins=ServiceAccount
  export HOME=$scratch KUBECONFIG=$scratch/kubeconfig
  {
    kubectl config set-cluster throwaway --server=https://127.0.0.1:6443 --certificate-authority=etcd-ca.crt
    kubectl config set-credentials admin --client-certificate=admin.crt --client-key=admin.key
    kubectl config set-context throwaway --cluster=throwaway --user=admin --namespace=uiwire
    kubectl config use-context throwaway
  } >/dev/null
  eventually "the API server is ready" kubectl get --raw /readyz
}

create_secrets() {
  say "The secrets, as the manual makes them"
  sed -n '/^## Secrets/,/^```$/p' "$root/docs/kubernetes.md" | sed '1,/^```sh/d;$d' >secrets.sh
  bash -e secrets.sh 2>secrets.log || fail "$(cat secrets.log)"
}

apply() { kubectl apply --server-side --validate=strict --warnings-as-errors "$@"; }

# apply_broken SED_SCRIPT
apply_broken() {
  cp -rT "$root/deploy/kubernetes" broken
  sed -i "$1" broken/*.yaml
  apply --dry-run=server -k broken
}

check_manifests() {
  say "The manifests"
  apply -k "$root/deploy/kubernetes"
  refused "a misspelt field" readynessProbe apply_broken s/readinessProbe/readynessProbe/
  refused "a mount without a volume" 'Not found: "disk"' apply_broken 's/{name: state,/{name: disk,/'
  kubectl get daemonset uiwire -o json |
    jq '.spec.template | {apiVersion: "v1", kind: "Pod", spec, metadata: (.metadata + {name: "trial"})}' >pod.json
}

# admit NAMESPACE JQ_FILTER
admit() { jq "$2" pod.json | kubectl create -n "$1" --dry-run=server --validate=strict -f - >/dev/null; }

check_pod_security() {
  say "Pod Security"
  local level
  for level in baseline restricted; do
    kubectl create namespace $level >/dev/null
    kubectl label namespace $level pod-security.kubernetes.io/enforce=$level >/dev/null
  done
  admit uiwire .
  echo "ok  the pod is admitted to its namespace"
  refused "the pod, at the level baseline," 'violates PodSecurity' admit baseline .
  admit restricted 'del(.spec.initContainers, .spec.volumes[].hostPath)'
  echo "ok  uiwired alone is admitted at the level restricted"
}

# container NAME JQ_FILTER
container() { jq -r --arg name "$1" ".spec | (.initContainers + .containers)[] | select(.name == \$name) | $2" pod.json; }

# deliver SECRET: as the kubelet does, by swapping a link to a new folder.
deliver() {
  local folder=secrets/$1 version key value
  mkdir -p "$folder"
  version=$(mktemp -d "$folder/..XXXX")
  kubectl get secret "$1" -o json | jq -r '.data | to_entries[] | "\(.key) \(.value)"' |
    while read -r key value; do
      base64 -d <<<"$value" >"$version/$key"
      [[ -L $folder/$key ]] || ln -s "..data/$key" "$folder/$key"
    done
  ln -s "${version##*/}" "$folder/..new"
  mv -T "$folder/..new" "$folder/..data"
}

# sandbox OPTION... COMMAND...: on a read-only root, with the cluster's names in /etc/hosts.
sandbox() {
  exec bwrap --die-with-parent --unshare-pid --ro-bind /usr /usr --ro-bind-try /bin /bin \
    --ro-bind-try /lib /lib --ro-bind-try /lib64 /lib64 --dev /dev --proc /proc \
    --ro-bind "$UIWIRE_BIN" /opt/bin --ro-bind "$scratch/hosts" /etc/hosts \
    --clearenv --setenv PATH /opt/bin:/usr/bin:/bin --setenv GRPC_DNS_RESOLVER native "$@"
}

# run_container NAME NODE IP [ARGUMENT...]: with its mounts and variables, as the kubelet would.
run_container() {
  local -A fields=([spec.nodeName]=$2 [status.podIP]=$3 [metadata.namespace]=uiwire)
  local options=() words name value path secret
  mapfile -t words < <(container "$1" '.command[], .args[]?')
  while read -r name value; do
    value=${fields[$value]:-$value}
    options+=(--setenv "$name" "$value")
    words=("${words[@]//"\$($name)"/$value}")
  done < <(
    for name in $(container "$1" '.envFrom[]?.configMapRef.name'); do
      kubectl get configmap "$name" -o json | jq -r '.data | to_entries[] | "\(.key) \(.value)"'
    done
    container "$1" '.env[] | "\(.name) \(.value // .valueFrom.fieldRef.fieldPath)"'
  )
  while read -r name path; do
    secret=$(jq -r --arg name "$name" '.spec.volumes[] | select(.name == $name) | .secret.secretName // ""' pod.json)
    if [[ -n $secret ]]; then
      options+=(--ro-bind "$scratch/secrets/$secret" "$path")
    else
      options+=(--tmpfs "$path")
    fi
  done < <(container "$1" '.volumeMounts[] | "\(.name) \(.mountPath)"')
  sandbox "${options[@]}" --remount-ro / "${words[@]}" "${@:4}"
}

# start_node NODE IP [FLAG...]: the nodes share a network, so each listens on its own address.
start_node() {
  local listen probe
  mapfile -t listen < <(container uiwired '.args[] | select(test("=0.0.0.0:"))')
  spawn "$1" run_container uiwired "$1" "$2" "${listen[@]/0.0.0.0/$2}" "${@:3}"
  for probe in startup liveness readiness; do
    eventually "$1 passes its $probe probe" curl -fsS --noproxy '*' "http://$2:$(container uiwired \
      ".${probe}Probe.httpGet as \$get | .ports[] | select(.name == \$get.port) | \"\(.containerPort)\(\$get.path)\"")"
  done
}

# call TOKEN_FILE ARGUMENT...: by the Service's name, which leads to host-a.
call() (
  sandbox --ro-bind "$scratch" /client --chdir /client \
    uiwire --address uiwire.uiwire.svc:50051 --tls-ca ca.crt --token-file "$@"
)

check_processes() {
  say "The containers' commands"
  local secret probe
  cat >hosts <<'HOSTS'
127.0.0.1 localhost etcd.etcd.svc
127.0.0.2 127-0-0-2.uiwire.pod.cluster.local uiwire.uiwire.svc
127.0.0.3 127-0-0-3.uiwire.pod.cluster.local
HOSTS
  for secret in $(jq -r '.spec.volumes[].secret.secretName // empty' pod.json); do deliver "$secret"; done
  spawn adb run_container adb host-a 127.0.0.2
  mapfile -t probe < <(container adb '.livenessProbe.exec.command[]')
  eventually "adb passes its liveness probe" "${probe[@]}"
  start_node host-a 127.0.0.2
  launch sim '^ready' uiwire-sim
  start_node host-b 127.0.0.3 --adb_server="$(logged sim '^adb_server ')" --driver=uiautomator
  eventually "host-a forwards a call to host-b's phone" call ci.token dump

  uiwire token late --class read --file tokens >late.token
  refused "a token that is not in the secret" UNAUTHENTICATED call late.token devices
  kubectl create secret generic uiwire-tokens --from-file=tokens --dry-run=client -o json |
    kubectl replace -f - >/dev/null
  deliver uiwire-tokens
  eventually "it works once the secret has it" call late.token dump
}

if [[ ${1:-} != --isolated ]]; then
  (($# == 0)) || fail "usage: ./dev kubernetes"
  prepare
  # With a network of its own, the usual ports are free and no real cluster is in reach.
  exec bwrap --dev-bind / / --unshare-net --die-with-parent ./dev kubernetes --isolated
fi
[[ $(wc -l </proc/net/route) -le 1 ]] || fail "the network is not isolated"

root=$PWD
UIWIRE_BIN=$(realpath "${UIWIRE_BIN:-build/bin}")
unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
begin_scratch
cd "$scratch" || exit
start_cluster
create_secrets
check_manifests
check_pod_security
check_processes
