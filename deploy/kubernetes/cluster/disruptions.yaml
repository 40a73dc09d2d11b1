apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: countersign }
spec:
  maxUnavailable: 1
  selector: { matchLabels: { app.kubernetes.io/name: countersign } }
