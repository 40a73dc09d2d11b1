# Two nodes. The secret countersign-environment must have COUNTERSIGN_DATABASE_URL and COUNTERSIGN_ADMIN_TOKEN.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: countersign
resources: [../alone, disruptions.yaml]
patches: [{ path: nodes.yaml }]
