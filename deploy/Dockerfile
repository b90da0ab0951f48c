# Build from the repository's root, after `make dist`. The DaemonSet needs only a shell of BASE.
ARG BASE=busybox:1.37
FROM $BASE
ARG TARGETARCH
COPY build/watch-$TARGETARCH /watch
COPY deploy/node-problem-detector.json /fleetclock.json
