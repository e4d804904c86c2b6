# What `fairlead router --kubernetes --watch-namespace default` needs. Use this in place of router.yaml.
apiVersion: v1
kind: Namespace
metadata:
  name: fairlead-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: fairlead-router
  namespace: fairlead-system
---
# Repeat this Role and its binding in each namespace that is watched.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fairlead-router
  namespace: default
rules:
  # Watching.
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources:
      - backendtlspolicies
      - gateways
      - grpcroutes
      - httproutes
      - listenersets
      - referencegrants
      - tcproutes
      - tlsroutes
      - udproutes
    verbs: [list, watch]
  - apiGroups: [fairlead.dev]
    resources: [identitypolicies, trafficpolicies]
    verbs: [list, watch]
  - apiGroups: [split.smi-spec.io]
    resources: [trafficsplits]
    verbs: [list, watch]
  - apiGroups: [specs.smi-spec.io]
    resources: [httproutegroups]
    verbs: [list, watch]
  # Status and Events.
  - apiGroups: [gateway.networking.k8s.io]
    resources:
      - backendtlspolicies/status
      - gateways/status
      - grpcroutes/status
      - httproutes/status
      - listenersets/status
      - tcproutes/status
      - tlsroutes/status
      - udproutes/status
    verbs: [patch]
  - apiGroups: [fairlead.dev]
    resources: [identitypolicies/status, trafficpolicies/status]
    verbs: [patch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fairlead-router
  namespace: default
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: fairlead-router }
subjects:
  - { kind: ServiceAccount, name: fairlead-router, namespace: fairlead-system }
---
# The router's own namespace: the Lease, the saved live state, and the Service whose address is published.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fairlead-router-own
  namespace: fairlead-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, create, update, delete]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fairlead-router-own
  namespace: fairlead-system
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: fairlead-router-own }
subjects:
  - { kind: ServiceAccount, name: fairlead-router, namespace: fairlead-system }
---
# Objects that have no namespace. This pair is optional: docs/watching.md says what is lost without it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fairlead-router-cluster
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses]
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses/status]
    verbs: [patch]
  - apiGroups: [networking.k8s.io]
    resources: [ingressclasses]
    verbs: [list, watch]
  - apiGroups: [fairlead.dev]
    resources: [dtabs]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: fairlead-router-cluster
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fairlead-router-cluster }
subjects:
  - { kind: ServiceAccount, name: fairlead-router, namespace: fairlead-system }
