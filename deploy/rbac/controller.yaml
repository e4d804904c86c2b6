# What `fairlead controller --kubernetes` needs. The routers that it provisions get no rights at all.
apiVersion: v1
kind: Namespace
metadata:
  name: fairlead-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: fairlead-controller
  namespace: fairlead-system
---
# Objects that have no namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fairlead-controller-cluster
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
  # To learn which router is asking for the feed.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: fairlead-controller-cluster
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fairlead-controller-cluster }
subjects:
  - { kind: ServiceAccount, name: fairlead-controller, namespace: fairlead-system }
---
# Objects in namespaces. With --watch-namespace, bind this by a RoleBinding in each of those instead.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fairlead-controller
rules:
  # Watching.
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, watch]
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
    resources: [identitypolicies, routerparameters, trafficpolicies]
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
  # Provisioning. Services are watched as backends too.
  - apiGroups: [""]
    resources: [serviceaccounts, services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: fairlead-controller
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fairlead-controller }
subjects:
  - { kind: ServiceAccount, name: fairlead-controller, namespace: fairlead-system }
---
# The controller's own namespace: the Lease, the saved live state, and the feed's certificate authority.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fairlead-controller
  namespace: fairlead-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, create, update, delete]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [fairlead-feed-ca]
    verbs: [get]
  # RBAC cannot limit creating to one name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fairlead-controller
  namespace: fairlead-system
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: fairlead-controller }
subjects:
  - { kind: ServiceAccount, name: fairlead-controller, namespace: fairlead-system }
