# Removes the static members of the group billing whose pods no longer exist.
# The image, the selector, the group and the Secret are yours to set: see docs/install.md.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: billing-roster
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: billing-roster
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: billing-roster
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: billing-roster
subjects:
  - kind: ServiceAccount
    name: billing-roster
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: billing-roster
spec:
  schedule: "* * * * *"
  # Two runs at once could each remove MAX_REMOVALS members.
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 30
  jobTemplate:
    spec:
      # The next run is the retry.
      backoffLimit: 0
      activeDeadlineSeconds: 120
      template:
        metadata:
          # Under a service mesh, the proxy has to start before the script and end with it.
          annotations:
            sidecar.istio.io/nativeSidecar: "true"
            config.beta.linkerd.io/proxy-enable-native-sidecar: "true"
        spec:
          serviceAccountName: billing-roster
          restartPolicy: Never
          containers:
            - name: kgroups
              image: kgroups-sidecar
              imagePullPolicy: IfNotPresent
              command:
                - bash
                - -c
                - |
                  set -euo pipefail
                  # The whole list comes first: in a pipe, kgroups would act before kubectl's failure is known.
                  pods=$(timeout 20 kubectl get pods -l "$SELECTOR" -o name \
                    --field-selector status.phase!=Failed,status.phase!=Succeeded)
                  echo "$pods" | kgroups --remove-members --group "$GROUP" --not-in - \
                    --max-removals "$MAX_REMOVALS" --if-exists --no-backup --reason "its pod is gone"
              env:
                - name: SELECTOR
                  value: app=billing
                - name: GROUP
                  value: billing
                - name: MAX_REMOVALS
                  value: "2"
                - name: KGROUPS_COMMAND_CONFIG
                  value: /etc/kgroups/client.properties
              volumeMounts:
                - { name: kafka, mountPath: /etc/kgroups, readOnly: true }
              resources:
                requests: { cpu: 50m, memory: 128Mi }
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
                seccompProfile: { type: RuntimeDefault }
          volumes:
            # Its key client.properties holds bootstrap.servers and the login.
            - name: kafka
              secret: { secretName: billing-roster-kafka }
