# Build from the repository's root, after `make dist`. The DaemonSet needs only a shell of BASE.
ARG BASE=busybox:1.37

FROM $BASE AS amd64
COPY build/watch-x86_64 /watch

FROM $BASE AS arm64
COPY build/watch-aarch64 /watch

FROM $TARGETARCH
COPY deploy/node-problem-detector.json /fleetclock.json
