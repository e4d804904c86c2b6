import { sameJson } from '../compare.ts'
import type { Resource } from '../resources/resource.ts'
import type { EndpointSlice, Service, ServicePort } from '../resources/service.ts'
import type { Backend, Endpoint } from '../table/backend.ts'
import { compareText } from '../text.ts'
import { speechOf } from './app-protocol.ts'
import { findPort, parseBackendName } from './backend-ref.ts'
import { protectionOf } from './backend-tls.ts'
import type { Context } from './context.ts'
import { SERVICE_NAME_LABEL } from './layer.ts'
import { Report } from './report.ts'
import { ADDRESS_PREFIX } from './world.ts'

/**
 * Why a backend is in the table: a route dials it, a route hands it to a mesh, or a delegation leads to it.
 * `as declared` comes with one of those, from a route that ignores live changes.
 */
export type BackendNeed = 'dialled' | 'meshed' | 'delegated' | 'as declared'

type Surroundings = Omit<Context, 'gateway'>
type Usable = (conditions: EndpointSlice['endpoints'][number]['conditions']) => boolean

export function compileBackend(name: string, needs: ReadonlySet<BackendNeed>, context: Surroundings): Backend {
  if (name.startsWith(ADDRESS_PREFIX)) {
    const [address = '', port] = name.slice(ADDRESS_PREFIX.length).split('/')
    return { endpoints: [{ address, port: Number(port) }] }
  }
  const backend = compileServicePort(name, needs, context)
  if (!needs.has('as declared')) return backend

  const resources = context.resources.declared()
  const declared = compileServicePort(name, needs, { ...context, resources, report: new Report() })
  return sameJson(declared, backend) ? backend : { ...backend, declared }
}

function compileServicePort(name: string, needs: ReadonlySet<BackendNeed>, context: Surroundings): Backend {
  const named = parseBackendName(name)
  const service = context.resources.get('Service', named.namespace, named.service)
  if (!service) return { endpoints: [] }

  const [tcpPort, udpPort] = [findPort(service, named.port), findPort(service, named.port, 'UDP')]
  const tcp = tcpPort && locate(service, tcpPort, needs, context)
  // Where a number has both, it cannot be told here which is in use, so only one is reported on.
  const udp = udpPort && locate(service, udpPort, needs, tcp ? { ...context, report: new Report() } : context)
  if (!tcpPort || !tcp) return { endpoints: [], udp }
  const isImplied = !tcp.service && sameJson(udp, tcp)
  return { ...tcp, ...howToSpeak(service, tcpPort, tcp, context), ...(udp && !isImplied && { udp }) }
}

function howToSpeak(
  service: Service,
  port: ServicePort,
  located: Backend,
  { resources, report }: Surroundings,
): Pick<Backend, 'protocol' | 'tls' | 'broken'> {
  const speech = speechOf(port)
  if (!speech) {
    const path = ['spec', 'ports', service.spec.ports.indexOf(port), 'appProtocol']
    report.warn(service, path, `${port.appProtocol} is unknown, so the port is treated as if it had no appProtocol`)
  }
  const serverName = located.service?.hostname ?? service.spec.externalName?.replace(/\.$/, '') ?? ''
  const protection = protectionOf(service, port, resources) ?? (speech?.encrypted && { tls: { serverName } })
  return { ...(speech?.protocol && { protocol: speech.protocol }), ...protection }
}

function locate(service: Service, port: ServicePort, needs: ReadonlySet<BackendNeed>, context: Surroundings): Backend {
  const { options, report } = context
  const path = ['spec', 'ports', service.spec.ports.indexOf(port)]
  if (service.spec.type === 'ExternalName') return { endpoints: [externalEndpoint(service, port)] }

  const endpoints = distinct(podEndpoints(service, port, context))
  const clusterIP = service.spec.clusterIP || undefined
  const hasMesh = (options.mesh ?? 'none') !== 'none'
  const allMeshed = !needs.has('dialled') && (hasMesh || !needs.has('delegated'))
  const meshFindsPods = allMeshed && clusterIP !== undefined && clusterIP !== 'None'
  if (endpoints.length === 0 && !meshFindsPods) {
    const effect = needs.has('delegated') ? 'is passed over, or answers 503' : 'answers 503'
    report.warn(service, path, `port ${port.port} has no ready endpoints, so it ${effect}; ${adviceFor(service, port)}`)
  }
  const { name, namespace } = service.metadata
  const hostname = `${name}.${namespace}.svc.${options.clusterDomain ?? 'cluster.local'}`
  return { endpoints, service: { hostname, port: port.port, clusterIP } }
}

function externalEndpoint({ spec }: Service, { port, targetPort }: ServicePort): Endpoint {
  return { address: spec.externalName ?? '', port: (typeof targetPort === 'number' && targetPort) || port }
}

/** Endpoint ports are found by the Service port's name, which may be empty; `targetPort` only fed them. */
function podEndpoints(
  { metadata, spec }: Service,
  wanted: ServicePort,
  { options, resources }: Surroundings,
): Endpoint[] {
  const isWanted = ({ name, protocol }: Pick<ServicePort, 'name' | 'protocol'>): boolean =>
    name === wanted.name && protocol === wanted.protocol

  const slices = resources.list('EndpointSlice', `${metadata.namespace}/${metadata.name}`)
  if (slices.length === 0) {
    const subsets = resources.get('Endpoints', metadata.namespace, metadata.name)?.subsets ?? []
    return subsets.flatMap(({ addresses, ports }) =>
      ports.filter(isWanted).flatMap(({ port }) => addresses.map(({ ip }) => ({ address: ip, port }))),
    )
  }

  // A dual-stack Service lists each pod twice. Its first family is the one that its cluster IP leads to.
  const family = options.cluster && Array.isArray(spec.ipFamilies) ? spec.ipFamilies[0] : undefined
  const preferred = slices.filter(({ addressType }) => addressType === family)
  const among = (some: readonly EndpointSlice[], usable: Usable): Endpoint[] =>
    some.flatMap(({ ports, endpoints }) => {
      const port = ports.find(isWanted)?.port
      if (port === undefined) return []
      const addresses = endpoints.filter(({ conditions }) => usable(conditions)).flatMap(({ addresses }) => addresses)
      return addresses.map((address) => ({ address, port }))
    })
  const where = (usable: Usable): Endpoint[] => {
    const found = among(preferred, usable)
    return found.length > 0 ? found : among(slices, usable)
  }
  const ready = where(({ ready }) => ready)
  return ready.length > 0 ? ready : where(({ serving, terminating }) => serving && terminating)
}

function distinct(endpoints: readonly Endpoint[]): Endpoint[] {
  const byName = new Map(endpoints.map((endpoint) => [`${endpoint.address} ${endpoint.port}`, endpoint]))
  return [...byName].sort(([a], [b]) => compareText(a, b)).map(([, endpoint]) => endpoint)
}

function adviceFor({ metadata }: Resource, { name }: ServicePort): string {
  const slice = `an EndpointSlice labelled ${SERVICE_NAME_LABEL}: ${metadata.name}`
  const portName = name ? `a port named ${name}` : 'an unnamed port'
  return `add ${slice} with ${portName}, or use an ExternalName`
}
