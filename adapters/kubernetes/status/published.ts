import { isIP } from 'node:net'
import type { Logger } from 'pino'
import { sameJson } from '../../../ingress/compare.ts'
import { NO_GATEWAY } from '../../../ingress/compile/context.ts'
import type { Configuration } from '../../../ingress/live/configuration.ts'
import { parseAddress } from '../../../ingress/net/address.ts'
import { addressesOf, type RequestedAddress } from '../../../ingress/resources/infrastructure.ts'
import type { Address, Cause, Placement, Placements } from '../../../ingress/status/verdict.ts'
import type { ApiClient } from '../api/client.ts'
import { Mirror } from '../api/mirror.ts'
import type { Cluster } from '../cluster.ts'

/** Where clients reach the routers. */
export interface Published {
  /** As `namespace/name`. */
  readonly service?: string
  readonly addresses?: readonly string[]
}

export interface PublishedOptions {
  readonly client: ApiClient
  readonly cluster: Pick<Cluster, 'observedIds'>
  readonly configuration: Configuration
  readonly published?: Published
  readonly log: Logger
}

interface Service {
  readonly spec?: {
    readonly type?: string
    readonly externalName?: string
    readonly externalIPs?: readonly string[]
    readonly clusterIPs?: readonly string[]
  }
  readonly status?: { readonly loadBalancer?: { readonly ingress?: readonly { ip?: string; hostname?: string }[] } }
}

/** The placements of routers that someone else deploys, whose addresses we are told. */
export class PublishedPlacements implements Placements {
  readonly #options: PublishedOptions
  readonly #listeners: ((ids: Iterable<string>) => void)[] = []
  readonly #service: Mirror<readonly string[], Service> | undefined

  constructor(options: PublishedOptions) {
    this.#options = options
    const [namespace, name] = options.published?.service?.split('/') ?? []
    if (!namespace) return
    // It need not be in a namespace that is watched.
    this.#service = new Mirror<readonly string[], Service>(options.client, {
      apiVersion: 'v1',
      plural: 'services',
      namespaces: [namespace],
      fieldSelector: `metadata.name=${name}`,
      log: options.log,
      keep: (service, previous) => (sameJson(valuesOf(service), previous) ? previous : valuesOf(service)),
      onChange: () => this.#announce(),
    })
    void this.#service.synced.then(() => this.#announce())
  }

  of(id: string): Placement | undefined {
    if (id.startsWith('GatewayClass ')) return this.#servesGateways() ? { addresses: [] } : undefined
    const isIngress = id.startsWith('Ingress ')
    if (!isIngress && !id.startsWith('Gateway ')) return undefined
    const { published, configuration } = this.#options
    if (this.#service?.isListed === false || (isIngress && !published)) return undefined

    const values = (published?.service ? this.#service?.get(published.service) : published?.addresses) ?? []
    const addresses = Array.from(new Set(values.map(canonical)), typed)
    const gateway = configuration.resources.byId(id)
    if (gateway?.kind !== 'Gateway') return { addresses }
    const wanted = addressesOf(gateway)
    if ('fault' in wanted) return { addresses, pending: { reason: 'AddressNotUsable', message: wanted.fault } }
    return { addresses, pending: this.#whyNoAddress(addresses) ?? whyUnusable(wanted, addresses) }
  }

  onChange(listener: (ids: Iterable<string>) => void): void {
    this.#listeners.push(listener)
  }

  async close(): Promise<void> {
    await this.#service?.close()
  }

  /** If not, classes are left to the controller, which may refuse one that we would accept. */
  #servesGateways(): boolean {
    return [...this.#options.configuration.views].some(({ options }) => options.gateway !== NO_GATEWAY)
  }

  #whyNoAddress(addresses: readonly Address[]): Cause | undefined {
    const service = this.#options.published?.service
    if (!service || addresses.length > 0) return undefined
    const fault = this.#service?.get(service) ? 'has no address yet' : 'does not exist'
    return { reason: 'AddressNotAssigned', message: `the Service ${service}, which --publish-service names, ${fault}` }
  }

  #announce(): void {
    const ids = [...this.#options.cluster.observedIds()].filter((id) => /^(?:Gateway|Ingress) /.test(id))
    for (const listener of this.#listeners) listener(ids)
  }
}

function valuesOf({ spec = {}, status }: Service): string[] {
  if (spec.externalName) return [spec.externalName.replace(/\.$/, '')]
  const balancers = status?.loadBalancer?.ingress?.flatMap(({ ip, hostname }) => ip ?? hostname ?? []) ?? []
  if (balancers.length > 0) return balancers
  // The cluster IP of a load balancer that is on its way must not end up in public DNS.
  if (spec.externalIPs?.length || spec.type === 'LoadBalancer') return [...(spec.externalIPs ?? [])]
  return spec.clusterIPs?.filter((ip) => ip !== 'None') ?? []
}

function whyUnusable(wanted: readonly RequestedAddress[], addresses: readonly Address[]): Cause | undefined {
  const index = wanted.findIndex(
    ({ type, value }) =>
      !addresses.some((address) => address.type === type && (!value || address.value === canonical(value))),
  )
  if (index < 0) return undefined
  const { type, value } = wanted[index] ?? {}
  const fault = value ? `the router is not published at ${value}` : `the router has no published ${type}`
  const fix = 'publish it with --publish-service or --publish-address, or remove the entry'
  return {
    reason: value ? 'AddressNotUsable' : 'AddressNotAssigned',
    message: `spec.addresses[${index}]: ${fault}; ${fix}`,
  }
}

function canonical(value: string): string {
  return parseAddress(value)?.toString() ?? value.toLowerCase()
}

function typed(value: string): Address {
  return { type: isIP(value) ? 'IPAddress' : 'Hostname', value }
}
