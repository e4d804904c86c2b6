import { type Listener, listenerKey, portKey } from '../table/table.ts'
import { compareText } from '../text.ts'
import { type KeyPair, readKeyPair } from './certificate.ts'
import type { CompileOptions, Context } from './context.ts'
import { Demand } from './demand.ts'
import type { Section, ServedGateway } from './gateway.ts'
import { compileListenerTls } from './gateway-tls.ts'
import { type Claim, compileClaims } from './ingress-tls.ts'
import { Memo, type Workplace } from './memo.ts'
import type { TableBuilder } from './parts.ts'
import { guardKeys } from './policy-targets.ts'
import type { Resources } from './store.ts'

const PORTS = 'ports'
/** What comes before `namespace/name` in a Secret's id. */
const SECRET = 'Secret '

/** The stage that makes listeners and certificates. It is apart from the Gateway's, so that a renewal recompiles no route. */
export class Listeners {
  readonly #builder: TableBuilder
  readonly #options: CompileOptions
  readonly #resources: Resources
  readonly #ports: Memo<Listener[]>
  readonly #claims: Memo<Claim[]>
  readonly #hostDemand = new Demand<Claim>()
  readonly #certificateDemand = new Demand<true>()
  /** The one thing that compiling remembers: a Secret that turns bad serves what it last held, until it is deleted. */
  readonly #lastGood = new Map<string, KeyPair>()
  #gateway: ServedGateway | undefined
  #claimCount = 0

  constructor(workplace: Workplace, builder: TableBuilder, options: CompileOptions) {
    this.#builder = builder
    this.#options = options
    this.#resources = workplace.store.view()
    this.#ports = new Memo(workplace, (_, resources, report) => {
      const gateway = this.#gateway
      return gateway && compilePorts({ options, gateway, resources, report })
    })
    this.#claims = new Memo(workplace, (id, resources, report) => {
      const gateway = this.#gateway
      const ingress = resources.byId(id)
      if (!gateway || ingress?.kind !== 'Ingress' || !ingress.spec.tls?.length) return undefined
      return compileClaims(ingress, { options, gateway, resources, report })
    })
  }

  update(gateway: ServedGateway, touched: ReadonlySet<string>, ids: readonly string[]): void {
    const gatewayChanged = gateway !== this.#gateway
    this.#gateway = gateway
    if (gatewayChanged || this.#ports.readersOf(touched).length > 0) this.#updatePorts()
    const affected = gatewayChanged ? this.#claims.keys() : this.#claims.readersOf(touched)
    for (const id of new Set([...affected, ...ids.filter((id) => id.startsWith('Ingress '))])) this.#updateClaims(id)

    this.#putListeners()
    for (const hostname of this.#hostDemand.takeStale([])) this.#putServerName(hostname)
    const secrets = ids.filter((id) => id.startsWith(SECRET)).map((id) => id.slice(SECRET.length))
    for (const key of this.#certificateDemand.takeStale(secrets)) this.#putCertificate(key)
  }

  #updatePorts(): void {
    const certificatesOf = (listeners: readonly Listener[] = []): string[] =>
      listeners.flatMap(({ tls = {} }) => Object.values(tls).flatMap(({ certificates }) => certificates))
    for (const key of certificatesOf(this.#ports.get(PORTS))) this.#certificateDemand.remove(key, true)
    for (const key of certificatesOf(this.#ports.refresh(PORTS))) this.#certificateDemand.add(key, true)
  }

  #updateClaims(id: string): void {
    const note = (claims: readonly Claim[] | undefined, change: 'add' | 'remove'): void => {
      for (const claim of claims ?? []) {
        this.#hostDemand[change](claim.hostname, claim)
        this.#certificateDemand[change](claim.certificate, true)
        this.#claimCount += change === 'add' ? 1 : -1
      }
    }
    note(this.#claims.get(id), 'remove')
    note(this.#claims.refresh(id), 'add')
  }

  #putListeners(): void {
    const { listenTls, listenPort } = this.#options
    const listeners = [...(this.#ports.get(PORTS) ?? [])]
    if (listenTls && this.#claimCount > 0) {
      listeners.push({ ...listenTls, protocol: 'https', hostnames: [], routesOf: listenPort })
    }
    const byKey = new Map(listeners.map((listener) => [listenerKey(listener), listener]))
    for (const key of new Set([...this.#builder.keys('listeners'), ...byKey.keys()])) {
      this.#builder.put('listeners', key, byKey.get(key))
    }
  }

  #putServerName(hostname: string): void {
    const claims = [...this.#hostDemand.needs(hostname)].sort((a, b) => compareText(a.seniority, b.seniority))
    const certificates = [...new Set(claims.map(({ certificate }) => certificate))]
    this.#builder.put('serverNames', hostname, certificates.length > 0 ? { certificates } : undefined)
  }

  #putCertificate(key: string): void {
    const [namespace = '', name = ''] = key.split(/\/(.*)/s)
    const secret = this.#resources.get('Secret', namespace, name)
    if (!secret) this.#lastGood.delete(key)
    const [isWanted] = this.#certificateDemand.needs(key)
    const { pair: given, fault } = secret && isWanted ? readKeyPair(secret, this.#options.inspector) : {}
    if (given && !fault) this.#lastGood.set(key, given)
    const pair = fault ? (this.#lastGood.get(key) ?? given) : given
    this.#builder.put('certificates', key, pair?.certificate)
    this.#builder.put('privateKeys', key, pair?.privateKey)
  }
}

function compilePorts(context: Context): Listener[] {
  const byPort = Map.groupBy(context.gateway.sections, ({ port, udp }) => portKey(port, udp))
  return Array.from(byPort.values(), (sections) => compilePort(sections, context))
}

function compilePort(sections: readonly Section[], context: Context): Listener {
  const { gateway } = context.gateway
  const protocols = sections.map(({ listener }) => listener?.protocol.toLowerCase() ?? 'http')
  const hostnames = [...new Set(sections.map(({ hostname }) => hostname))].sort()
  const guarded = hostnames.flatMap((hostname) => {
    const keys = guardKeys(sections.filter((each) => each.hostname === hostname).flatMap(({ policies }) => policies))
    return keys ? [[hostname, keys] as const] : []
  })
  const secured = sections.flatMap(({ hostname, listener }) => {
    const tls = gateway && listener && compileListenerTls(gateway, listener, context)
    return tls ? [[hostname, tls] as const] : []
  })
  return {
    port: (sections[0] as Section).port,
    protocol: (protocols.includes('tls') ? 'tls' : protocols[0]) as Listener['protocol'],
    hostnames,
    ...(guarded.length > 0 && { policies: Object.fromEntries(guarded) }),
    ...(secured.length > 0 && { tls: Object.fromEntries(secured) }),
  }
}
