import type { ResourceChanges } from '../resources/resource.ts'
import type { Policy } from '../table/policy.ts'
import { Ledger } from './ledger.ts'
import { Memo } from './memo.ts'
import { compileModifier } from './modifier.ts'
import { type Origin, ResourceStore } from './store.ts'

export interface Change {
  /** The topics that changed. */
  readonly touched: ReadonlySet<string>
  /** Those of them that are objects. */
  readonly ids: readonly string[]
  /** The ids of the objects whose `policy` may have changed. */
  readonly modifiers: Iterable<string>
}

/** What all the tables of one process share: the resources, what compiles alike for every Gateway, and the problems. */
export class Inventory {
  readonly store: ResourceStore
  readonly ledger = new Ledger()
  readonly #modifiers: Memo<NonNullable<ReturnType<typeof compileModifier>>>

  constructor(dtabName = 'default') {
    this.store = new ResourceStore(dtabName)
    this.#modifiers = new Memo(this, compileModifier)
  }

  apply(changes: ResourceChanges, origin: Origin): Change {
    const { touched, ids } = this.store.apply(changes, origin)
    const modifiers = new Set([...this.#modifiers.readersOf(touched), ...ids])
    for (const id of modifiers) this.#modifiers.refresh(id)
    return { touched, ids, modifiers }
  }

  /** The change from nothing, for a table that starts late. */
  everything(): Change {
    return { touched: new Set(), ids: this.store.ids(), modifiers: this.#modifiers.keys() }
  }

  policy(id: string): Policy | undefined {
    return this.#modifiers.get(id)?.policy
  }
}
