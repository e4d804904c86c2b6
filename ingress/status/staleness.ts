import type { Configuration } from '../live/configuration.ts'
import type { View } from '../live/view.ts'
import type { Problem } from '../problem.ts'
import { idOf } from '../resources/resource.ts'
import { ROUTE_KINDS } from '../resources/route-kinds.ts'

const JUDGED = new Set([
  ...ROUTE_KINDS,
  ...['GatewayClass', 'Gateway', 'ListenerSet', 'Ingress', 'BackendTLSPolicy', 'IdentityPolicy', 'TrafficPolicy'],
])

/** Follows a configuration, to know its cluster's views and whose verdicts may have changed. */
export class Staleness {
  /** Where two serve one Gateway, one without Ingresses comes first, as that is the Gateway's own. */
  views: readonly View[] = []
  readonly #configuration: Configuration
  #stale = new Set<string>()
  #problems: readonly Problem[] = []
  #mistakes = new Map<string, string>()

  constructor(configuration: Configuration) {
    this.#configuration = configuration
    for (const id of configuration.inventory.store.ids()) this.#stir(id)
    configuration.inventory.onChange(({ modifiers }) => {
      for (const id of modifiers) this.#stir(id)
    })
    configuration.onChange(() => this.#catchUp())
    this.#catchUp()
  }

  take(): Set<string> {
    const stale = this.#stale
    this.#stale = new Set()
    return stale
  }

  /** What its source found wrong with an object. */
  mistakes(id: string): string | undefined {
    return this.#mistakes.get(id)
  }

  /** A policy's ancestors follow from what becomes of its targets. */
  #stir(id: string, isCount = false): void {
    const kind = id.slice(0, id.indexOf(' '))
    if (JUDGED.has(kind)) this.#stale.add(id)
    if (isCount || !(JUDGED.has(kind) || kind === 'Service')) return
    const declared = this.#configuration.resources.declared()
    for (const policy of [...declared.list('Policy', id), ...declared.list('BackendTLSPolicy', id)]) {
      this.#stale.add(idOf(policy))
    }
  }

  #catchUp(): void {
    const { views, sourceProblems } = this.#configuration
    if (sourceProblems !== this.#problems) this.#readMistakes(sourceProblems)

    const open = [...views].filter(({ options }) => options.cluster)
    const known = new Set(this.views)
    const comeOrGone = known.symmetricDifference(new Set(open))
    if (comeOrGone.size === 0) return
    for (const { compiler } of comeOrGone) {
      compiler.footprint.stir = (id, isCount) => this.#stir(id, isCount)
      for (const id of [...compiler.footprint.ids(), ...(compiler.served?.members.keys() ?? [])]) this.#stir(id)
    }
    const hasIngresses = ({ options }: View): number => Number(options.listenPort !== undefined)
    this.views = open.sort((a, b) => hasIngresses(a) - hasIngresses(b))
  }

  #readMistakes(problems: readonly Problem[]): void {
    const errors = problems.filter(({ severity }) => severity === 'error')
    const before = this.#mistakes
    this.#problems = problems
    this.#mistakes = new Map()
    for (const [id, own] of Map.groupBy(errors, ({ object }) => object)) {
      if (id) this.#mistakes.set(id, own.map(({ message }) => message).join('\n'))
    }
    for (const id of [...before.keys(), ...this.#mistakes.keys()]) {
      if (before.get(id) !== this.#mistakes.get(id)) this.#stir(id)
    }
  }
}
