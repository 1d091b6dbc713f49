# From the project's root: docker build -f deploy/Dockerfile -t uiwire .
FROM debian:12-slim AS package
WORKDIR /src
COPY . .
RUN ./dev package

FROM debian:12-slim
# Copied and not mounted, since Debian 12's Docker builds without BuildKit.
COPY --from=package /src/build/package/uiwire_*.deb /package/
# The package adopts this user. Its id is fixed so that volumes can be given to it.
RUN groupadd --system --gid 950 uiwire \
 && useradd --system --uid 950 --gid 950 --groups plugdev --home-dir /var/lib/uiwire \
      --shell /usr/sbin/nologin uiwire \
 && install -d -o uiwire -g uiwire -m 700 /var/lib/uiwire \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      /package/uiwire_*.deb ca-certificates tini \
 && rm -rf /var/lib/apt/lists/*
# adb's container is privileged in Kubernetes, where a setuid program would lead to the host's root.
RUN find / -xdev -type f -perm /6000 -exec chmod a-s {} +

# A number, so that Kubernetes can tell that it is not root.
USER 950
# adb keeps its key under HOME, so one volume holds that and the state.
ENV HOME=/var/lib/uiwire
VOLUME /var/lib/uiwire
EXPOSE 50051
# tini reaps the adb server that uiwired may start.
ENTRYPOINT ["tini", "--", "uiwired", "--state_dir=/var/lib/uiwire"]
CMD ["--listen=0.0.0.0:50051", "--tokens=/etc/uiwire/tokens", \
     "--tls_cert=/etc/uiwire/server.pem", "--tls_key=/etc/uiwire/server.key"]
