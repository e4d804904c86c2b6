import { put } from '../maps.ts'
import type { Resource, ResourceChanges } from '../resources/resource.ts'

/** Two sources of declared objects as one. Where both have an object, the upper one's counts. */
export class Overlay {
  readonly #layers = { upper: new Map<string, Resource>(), lower: new Map<string, Resource>() }

  /** Returns what the changes to one source amount to. */
  apply(layer: 'upper' | 'lower', changes: ResourceChanges): ResourceChanges {
    const { upper, lower, [layer]: changed } = this.#layers
    const visible = new Map<string, Resource | undefined>()
    for (const [id, resource] of changes) {
      put(changed, id, resource)
      if (changed === upper || !upper.has(id)) visible.set(id, upper.get(id) ?? lower.get(id))
    }
    return visible
  }
}
