import type { Gateway, GatewayListener } from '../resources/gateway.ts'
import { idOf } from '../resources/resource.ts'
import { UNNAMED } from '../resources/salvage-route.ts'
import { ANY_HOST } from '../table/table.ts'
import { type Attachment, type CompileOptions, isOneOfMany, NO_GATEWAY } from './context.ts'
import { canOpen } from './listener-rules.ts'
import { type Applied, forSection, policiesOn, policiesOnAnyGateway } from './policy-targets.ts'
import type { Report } from './report.ts'
import type { Resources } from './store.ts'

export const GATEWAY_CONTROLLER = 'fairlead.dev/gateway-controller'

/** The one Gateway that a router serves. */
export interface ServedGateway {
  /** Absent when the default listener stands in for it, or when the one asked for is missing. */
  readonly gateway?: Gateway
  readonly standIn: boolean
  /** Those of its listeners that can be opened. */
  readonly listeners: readonly GatewayListener[]
  /** Those listeners and the default one, each with the policies that hold for all its routes. */
  readonly sections: readonly Section[]
}

export interface Section {
  /** Absent for the default listener. */
  readonly listener?: GatewayListener
  readonly port: number
  readonly udp?: true
  readonly hostname: string
  readonly policies: readonly Applied[]
}

export function chooseGateway(options: CompileOptions, resources: Resources, report: Report): ServedGateway {
  const { gateway: wanted, listenPort } = options
  const defaults = listenPort === undefined ? [] : [{ port: listenPort, hostname: ANY_HOST, policies: [] }]
  const none = { standIn: false, listeners: [], sections: defaults }
  if (wanted === NO_GATEWAY) return none
  if (isOneOfMany(options)) {
    const gateway = findOwn(options, resources)
    return gateway ? open(gateway, defaults, resources, report) : none
  }

  // An invalid Gateway keeps out the routes that name it, and must not displace another. One with no name could be any.
  const all = resources.list('Gateway')
  const valid = all.filter(({ salvaged }) => !salvaged)
  const gateways = valid.length > 0 ? valid : all.filter(({ metadata }) => metadata.name === UNNAMED)
  if (gateways.length === 0) {
    const [namespace = '', name] = wanted?.split('/') ?? []
    const policies = name ? policiesOn('Gateway', namespace, name, resources) : policiesOnAnyGateway(resources)
    return { standIn: true, listeners: [], sections: defaults.map((section) => ({ ...section, policies })) }
  }

  const gateway = wanted ? gateways.find((each) => nameOf(each) === wanted) : preferOurs(gateways, resources)
  if (!gateway) {
    const message = `--gateway names ${wanted}, which ${all.some((each) => nameOf(each) === wanted) ? 'is invalid' : 'does not exist'}; choose one of ${gateways.map(nameOf).join(', ')}`
    report.problems.push({ severity: 'error', message })
    return none
  }
  for (const other of wanted ? [] : gateways.filter((each) => each !== gateway)) {
    report.warn(other, [], `not served: a router serves one Gateway, here ${idOf(gateway)}; choose with --gateway`)
  }
  return open(gateway, defaults, resources, report)
}

/** One that is named is read alone, so that no other Gateway's change recompiles its routes. */
function findOwn({ gateway: wanted, cluster }: CompileOptions, resources: Resources): Gateway | undefined {
  const [namespace = '', name] = wanted?.split('/') ?? []
  const named = name ? [resources.get('Gateway', namespace, name) ?? []].flat() : undefined
  const candidates = named ?? resources.list('Gateway')
  if (cluster) return candidates.find((gateway) => isOfOurClass(gateway, resources))
  return preferOurs(
    candidates.filter(({ salvaged }) => !salvaged),
    resources,
  )
}

export function isOfOurClass({ spec }: Gateway, resources: Resources): boolean {
  return resources.get('GatewayClass', '', spec.gatewayClassName)?.spec.controllerName === GATEWAY_CONTROLLER
}

function open(gateway: Gateway, defaults: readonly Section[], resources: Resources, report: Report): ServedGateway {
  if (gateway.spec.tls?.backend?.clientCertificateRef) {
    report.warn(gateway, ['spec', 'tls', 'backend'], 'not supported, so backends are shown no client certificate')
  }
  const listeners = gateway.spec.listeners.filter((_, index) => canOpen(gateway, index, report))
  const policies = policiesOn('Gateway', gateway.metadata.namespace, gateway.metadata.name, resources)
  const sections = listeners.map((listener) => ({
    listener,
    ...placeOf(listener),
    policies: forSection(policies, listener.name, gateway, resources),
  }))
  const isFree = (wanted: Section): boolean =>
    !sections.some(({ port, udp, listener }) => port === wanted.port && !udp && listener.protocol !== 'HTTP')
  return { gateway, standIn: false, listeners, sections: [...defaults.filter(isFree), ...sections] }
}

export function placeOf({ port, protocol, hostname = ANY_HOST }: Place): Pick<Section, 'port' | 'udp' | 'hostname'> {
  return protocol === 'UDP' ? { port, udp: true, hostname } : { port, hostname }
}

export type Place = Pick<GatewayListener, 'port' | 'protocol' | 'hostname'>

/** It has not, if the Gateway wants that port for something other than plain HTTP. */
export function hasDefaultListener({ sections }: ServedGateway): boolean {
  return sections.some(({ listener }) => !listener)
}

/** The policies on the listeners that a route is attached to. */
export function inheritedPolicies(
  { sections }: ServedGateway,
  attachments: readonly Omit<Attachment, 'hostname'>[],
): Applied[] {
  return sections
    .filter(({ port, udp, hostname }) =>
      attachments.some((each) => each.port === port && each.udp === udp && each.listenerHostname === hostname),
    )
    .flatMap(({ policies }) => policies)
}

function nameOf({ metadata }: Gateway): string {
  return `${metadata.namespace}/${metadata.name}`
}

/** Files often come from a cluster with another controller, so any class will do when none is ours. */
function preferOurs(gateways: readonly Gateway[], resources: Resources): Gateway | undefined {
  const isOurs = ({ spec: { gatewayClassName } }: Gateway): boolean => {
    const gatewayClass = resources.get('GatewayClass', '', gatewayClassName)
    return gatewayClass ? gatewayClass.spec.controllerName === GATEWAY_CONTROLLER : gatewayClassName === 'fairlead'
  }
  return gateways.find(isOurs) ?? gateways[0]
}
