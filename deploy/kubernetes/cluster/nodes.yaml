apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: countersign }
spec:
  # Add a storageClassName whose volumes have working file locks, such as NFSv4 or CephFS.
  accessModes: [ReadWriteMany]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: countersign }
spec:
  replicas: 2
  strategy: { type: RollingUpdate, rollingUpdate: { maxUnavailable: 0 } }
  template:
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: { app.kubernetes.io/name: countersign } }
      containers:
        - name: gateway
          env:
            - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
            - { name: COUNTERSIGN_NODE_URL, value: "http://$(POD_IP):8787" }
            # Without it, a node would start alone on sled.
            - name: COUNTERSIGN_DATABASE_URL
              valueFrom: { secretKeyRef: { name: countersign-environment, key: COUNTERSIGN_DATABASE_URL } }
