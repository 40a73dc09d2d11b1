# One gateway on sled.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: countersign
resources: [gateway.yaml]
