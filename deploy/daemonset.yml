---
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Namespace
    metadata:
      name: fleetclock
      labels:
        # The baseline level forbids a hostPath, and SYSLOG.
        pod-security.kubernetes.io/enforce: privileged
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata:
      name: fleetclock-watch
      namespace: fleetclock
    spec:
      selector:
        matchLabels:
          app.kubernetes.io/name: fleetclock-watch
      template:
        metadata:
          labels:
            app.kubernetes.io/name: fleetclock-watch
        spec:
          automountServiceAccountToken: false
          nodeSelector:
            kubernetes.io/os: linux
          tolerations:
            - operator: Exists
          containers:
            - name: watch
              image: registry.example/fleetclock-watch
              command:
                - /bin/sh
                - -c
                - trap exit TERM; while true; do /watch --textfile-dir /textfiles; sleep 60 & wait; done
              resources:
                # No CPU limit: throttling would be measured as the clock's cost.
                requests: {cpu: 1m, memory: 8Mi}
                limits: {memory: 64Mi}
              securityContext:
                # Only root keeps an added capability.
                runAsUser: 0
                capabilities:
                  drop: [ALL]
                  # It opens the kernel's log. Add DAC_OVERRIDE if the textfile folder is not root's.
                  add: [SYSLOG]
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                seccompProfile: {type: RuntimeDefault}
              volumeMounts:
                - {name: textfiles, mountPath: /textfiles}
                - {name: state, mountPath: /var/lib/fleetclock-watch}
          volumes:
            - name: textfiles
              hostPath: {path: /var/lib/prometheus/node-exporter, type: DirectoryOrCreate}
            - name: state
              emptyDir: {}
