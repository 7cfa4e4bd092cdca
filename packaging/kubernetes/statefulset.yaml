# Removes a pod's static member when the StatefulSet shrinks. It needs Kubernetes 1.29 or later,
# for sidecars. Both images and the broker's address are yours to set: see docs/install.md.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: billing
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: billing-reads-its-scale
rules:
  - apiGroups: [apps]
    resources: [statefulsets]
    resourceNames: [billing]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: billing-reads-its-scale
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: billing-reads-its-scale
subjects:
  - kind: ServiceAccount
    name: billing
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: billing
spec:
  serviceName: billing
  replicas: 3
  selector:
    matchLabels: { app: billing }
  template:
    metadata:
      labels: { app: billing }
      # Under a service mesh, the proxy has to outlast leave-on-scale-down.
      annotations:
        sidecar.istio.io/nativeSidecar: "true"
        config.beta.linkerd.io/proxy-enable-native-sidecar: "true"
    spec:
      serviceAccountName: billing
      # The consumer's own shutdown, and then up to 26 s for the sidecar.
      terminationGracePeriodSeconds: 60
      initContainers:
        # Not a preStop hook: that runs before SIGTERM, while the consumer can still rejoin.
        - name: leave-on-scale-down
          image: kgroups-sidecar
          imagePullPolicy: IfNotPresent
          restartPolicy: Always # makes it a sidecar, which is stopped after the consumer
          env:
            - name: POD_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            - name: GROUP
              value: billing
            - name: KGROUPS_BOOTSTRAP_SERVER
              value: kafka:9092
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
      containers:
        - name: consumer
          image: billing
          env:
            # The consumer has to use this as its group.instance.id.
            - name: GROUP_INSTANCE_ID
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
