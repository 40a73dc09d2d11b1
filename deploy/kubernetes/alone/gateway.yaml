apiVersion: v1
kind: Namespace
metadata:
  name: countersign
  labels: { pod-security.kubernetes.io/enforce: restricted }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: countersign }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 10Gi } }
---
apiVersion: v1
kind: Service
metadata: { name: countersign }
spec:
  selector: { app.kubernetes.io/name: countersign }
  ports: [{ name: http, port: 8787, targetPort: http }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: countersign }
spec:
  # One process owns a sled store at a time.
  replicas: 1
  strategy: { type: Recreate }
  selector: { matchLabels: { app.kubernetes.io/name: countersign } }
  template:
    metadata:
      labels: { app.kubernetes.io/name: countersign }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "8787" }
    spec:
      # An agent's commands could read the token.
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: gateway
          image: countersign:0.1.0
          env:
            - { name: COUNTERSIGN_CONFIG, value: /etc/countersign }
            - { name: COUNTERSIGN_LOG_FORMAT, value: json }
          envFrom: [{ secretRef: { name: countersign-environment } }]
          ports: [{ name: http, containerPort: 8787 }]
          startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, failureThreshold: 60 }
          livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 5, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: /readyz, port: http }, timeoutSeconds: 5, periodSeconds: 5 }
          # The agents' commands, and their apps, count too.
          resources: { requests: { cpu: 100m, memory: 128Mi }, limits: { memory: 1Gi } }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: workspaces, mountPath: /etc/countersign, readOnly: true }
            - { name: state, mountPath: /var/lib/countersign/data, subPath: data }
            - { name: state, mountPath: /var/lib/countersign/home, subPath: home }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: workspaces, secret: { secretName: countersign-workspaces } }
        - { name: state, persistentVolumeClaim: { claimName: countersign } }
        - { name: tmp, emptyDir: {} }
