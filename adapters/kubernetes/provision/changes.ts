import type { Configuration } from '../../../ingress/live/configuration.ts'
import type { View } from '../../../ingress/live/view.ts'
import type { Problem } from '../../../ingress/problem.ts'
import { idOf } from '../../../ingress/resources/resource.ts'

const SHARED_SETTINGS = /^(?:GatewayClass|RouterParameters) /

/** `namespace/name`, if the view is the one that a provisioned router serves. */
export function gatewayOf({ options }: View): string | undefined {
  return options.listenPort === undefined ? options.gateway : undefined
}

export function everyId({ resources, inventory }: Configuration): string[] {
  const classes = [...inventory.store.ids()].filter((id) => id.startsWith('GatewayClass '))
  return [...classes, ...resources.list('Gateway').map(idOf)]
}

/** Calls back with the Gateways and classes that a change may bear on, until the function that it returns is called. */
export function followChanges(configuration: Configuration, touch: (ids: readonly string[]) => void): () => void {
  const followed = new Map<View, () => void>()
  const followViews = (): void => {
    for (const view of followed.keys()) if (!configuration.views.has(view)) followed.delete(view)
    for (const view of configuration.views) {
      if (followed.has(view) || !gatewayOf(view)) continue
      const ids = [`Gateway ${gatewayOf(view)}`]
      const stop = view.onDelta(({ listeners }) => touch(listeners ? ids : []))
      followed.set(view, stop)
      touch(ids)
    }
  }
  // Invalid parameters are no resource, so only the problems show them changing or going.
  const invalid = new Set(settingsWith(configuration.problems))
  const forgetMended = (): string[] => {
    const still = new Set(invalid.size > 0 ? settingsWith(configuration.problems) : [])
    return [...invalid.difference(still)].filter((id) => invalid.delete(id))
  }
  followViews()
  const stop = configuration.onChange(({ ids, newProblems }) => {
    if (ids.length === 0) followViews()
    const broken = settingsWith(newProblems)
    for (const id of broken) invalid.add(id)
    const changed = [...broken, ...(ids.length > 0 ? ids : forgetMended())]
    if (changed.some((id) => SHARED_SETTINGS.test(id))) touch(everyId(configuration))
    touch(ids.filter((id) => id.startsWith('Gateway ')))
  })
  return () => {
    for (const each of [stop, ...followed.values()]) each()
  }
}

function settingsWith(problems: readonly Problem[]): string[] {
  return problems.flatMap(({ object = '' }) => (SHARED_SETTINGS.test(object) ? object : []))
}
