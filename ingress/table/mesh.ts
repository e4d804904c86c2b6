export const MESH_MODES = ['none', 'linkerd', 'linkerd-ingress', 'istio'] as const
