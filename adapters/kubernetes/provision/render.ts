import { type Mapping, valueAt } from '../../../ingress/resources/document.ts'
import type { OwnerReference } from '../api/objects.ts'
import { digestOf, ownLabels, ROUTER_LABEL, routerName } from './names.ts'
import { patched } from './patch.ts'
import type { Plan } from './plan.ts'
import { ADMIN_PORT, podTemplate, type RouterOptions } from './pod.ts'

/** In the order that they are made: no pod may start under an account that is not the Gateway's. */
export const GENERATED = {
  ServiceAccount: { apiVersion: 'v1', plural: 'serviceaccounts' },
  Service: { apiVersion: 'v1', plural: 'services' },
  Deployment: { apiVersion: 'apps/v1', plural: 'deployments' },
} as const

export type GeneratedKind = keyof typeof GENERATED
export const GENERATED_KINDS = Object.keys(GENERATED) as GeneratedKind[]

/** Of all that was rendered. Comparing fields alone would miss one that is no longer wanted. */
const DIGEST_ANNOTATION = 'fairlead.dev/rendered'

export interface Port {
  readonly port: number
  readonly protocol: 'TCP' | 'UDP'
}

export interface Blueprint {
  readonly plan: Plan
  readonly owner: OwnerReference
  readonly ports: readonly Port[]
  readonly routers: RouterOptions
}

export function render(blueprint: Blueprint): Record<GeneratedKind, Mapping> {
  const account = { automountServiceAccountToken: false }
  const accountPatches = blueprint.plan.layers.map((layer) => layer.serviceAccount)
  return {
    ServiceAccount: finish('ServiceAccount', patched(account, ...accountPatches), blueprint),
    Service: finish('Service', service(blueprint), blueprint),
    Deployment: finish('Deployment', deployment(blueprint), blueprint),
  }
}

export function exposable(ports: readonly Port[]): Port[] {
  return ports.filter(({ port, protocol }) => port !== ADMIN_PORT || protocol !== 'TCP')
}

function service({ plan: { gateway, layers, addresses }, ports }: Blueprint): Mapping {
  const named = ports.map(({ port, protocol }) => ({
    name: `${protocol.toLowerCase()}-${port}`,
    protocol,
    port,
    targetPort: port,
  }))
  const base = { spec: { type: 'LoadBalancer', ports: named } }
  const result = patched(base, ...layers.map((layer) => layer.service))
  const spec = { ...(result.spec as Mapping) }
  // A class's patch may speak of ports that this Gateway does not have.
  const patchedPorts = [spec.ports].flat()
  spec.ports = named.map((port) => patchedPorts.find((each) => valueAt(each, ['name']) === port.name) ?? port)
  spec.selector = { [ROUTER_LABEL]: routerName(gateway) }
  // Never externalIPs: nothing vets those, so a tenant could draw in the traffic for any address.
  if (spec.type === 'LoadBalancer') spec.loadBalancerIP ??= addresses[0]
  return { ...result, spec }
}

function deployment({ plan, routers }: Blueprint): Mapping {
  const { gateway, layers } = plan
  const name = routerName(gateway)
  const selector = { matchLabels: { [ROUTER_LABEL]: name } }
  const spread = { maxSkew: 1, topologyKey: 'kubernetes.io/hostname', whenUnsatisfiable: 'ScheduleAnyway' }
  const template = patched(podTemplate(`${gateway.metadata.namespace}/${gateway.metadata.name}`, routers, layers), {
    spec: { serviceAccountName: name, topologySpreadConstraints: [{ ...spread, labelSelector: selector }] },
  })
  const strategy = { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 0, maxSurge: '25%' } }
  const result = patched(
    { spec: { revisionHistoryLimit: 2, strategy, template } },
    ...layers.flatMap(({ replicas, pod, deployment }) => [{ spec: { replicas, template: pod } }, deployment]),
    { spec: { template: { metadata: sharedMetadata(plan), spec: { serviceAccountName: name } } } },
  )
  return { ...result, spec: { ...(result.spec as Mapping), selector } }
}

function sharedMetadata({ gateway, labels, annotations }: Plan): Mapping {
  const hasAnnotations = Object.keys(annotations).length > 0
  return { labels: { ...labels, ...ownLabels(gateway) }, annotations: hasAnnotations ? annotations : undefined }
}

/** Of a patch's metadata only the labels and annotations count: what an object is, and whose, is not for it to say. */
function finish(kind: GeneratedKind, body: Mapping, { plan, owner }: Blueprint): Mapping {
  const { labels, annotations } = (body.metadata ?? {}) as Mapping
  const metadata = patched({ labels, annotations }, sharedMetadata(plan), {
    name: routerName(plan.gateway),
    namespace: plan.gateway.metadata.namespace,
    ownerReferences: [owner],
  })
  const object = { ...body, apiVersion: GENERATED[kind].apiVersion, kind, metadata }
  return patched(object, { metadata: { annotations: { [DIGEST_ANNOTATION]: digestOf(JSON.stringify(object)) } } })
}
