import type { TableSource } from '../../adapters/feed/server.ts'
import type { CompileOptions } from '../../ingress/compile/context.ts'
import { isOfOurClass } from '../../ingress/compile/gateway.ts'
import { isGatewayName, type TableRequest } from '../../ingress/feed/request.ts'
import type { Configuration } from '../../ingress/live/configuration.ts'
import type { View } from '../../ingress/live/view.ts'

const DECIDES_GATEWAYS = /^Gateway(?:Class)? /

/** A controller's tables: in a cluster one for each Gateway of our class, and any other that a router asks for. */
export class Tables {
  readonly #configuration: Configuration
  readonly #options: CompileOptions
  /** By `namespace/name`. They stand with no router, since status and provisioning come from them. */
  readonly #gateways = new Map<string, View>()

  constructor(configuration: Configuration, options: CompileOptions) {
    this.#configuration = configuration
    this.#options = options
    if (!options.cluster) return
    configuration.onChange(({ ids }) => {
      if (ids.some((id) => DECIDES_GATEWAYS.test(id))) this.#followGateways()
    })
  }

  /** Or else says why there is no such table. */
  open(request: TableRequest): TableSource | string {
    const { gateway, listenPort } = request
    if (this.#options.cluster && gateway !== undefined && listenPort === undefined) {
      const view = this.#gateways.get(gateway)
      const missing = `there is no Gateway ${gateway} of a class of Fairlead's`
      const whyGone = (): string | undefined =>
        this.#isOurs(gateway) && this.#gateways.get(gateway) === view ? undefined : missing
      return view ? sourceOf(view, whyGone, () => {}) : missing
    }
    const isAlone = isGatewayName(gateway) && listenPort === undefined
    const whyGone = (): string | undefined =>
      isAlone && !this.#configuration.resources.byId(`Gateway ${gateway}`)
        ? `there is no Gateway ${gateway}`
        : undefined
    const missing = whyGone()
    if (missing) return missing
    const view = this.#configuration.open({ ...this.#options, ...request })
    return sourceOf(view, whyGone, view.close)
  }

  routeCount(): number {
    return this.#configuration.views.values().reduce((count, { compiler }) => count + compiler.routeCount(), 0)
  }

  #followGateways(): void {
    for (const [gateway, view] of this.#gateways) {
      if (this.#isOurs(gateway)) continue
      this.#gateways.delete(gateway)
      view.close()
    }
    for (const { metadata } of this.#configuration.resources.list('Gateway')) {
      const gateway = `${metadata.namespace}/${metadata.name}`
      if (this.#gateways.has(gateway) || !this.#isOurs(gateway)) continue
      this.#gateways.set(gateway, this.#configuration.open({ ...this.#options, gateway }))
    }
  }

  #isOurs(name: string): boolean {
    const { resources } = this.#configuration
    const gateway = resources.byId(`Gateway ${name}`)
    return gateway?.kind === 'Gateway' && isOfOurClass(gateway, resources)
  }
}

function sourceOf(view: View, whyGone: TableSource['whyGone'], close: () => void): TableSource {
  return { everything: () => view.compiler.everything(), onDelta: (listener) => view.onDelta(listener), whyGone, close }
}
