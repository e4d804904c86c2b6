// The controller creates pods on behalf of people who may have no right to. So all that they set passes an allow-list.

import { sameJson } from '../../../ingress/compare.ts'
import { isMapping, valueAt } from '../../../ingress/resources/document.ts'
import type { Infrastructure } from '../../../ingress/resources/infrastructure.ts'
import type { RouterSettings } from '../../../ingress/resources/router-parameters.ts'
import { isDeletion } from './patch.ts'

const MAX_REPLICAS = 10

const FIELDS = [
  'replicas',
  ...['requests', 'limits'].flatMap((bound) => ['cpu', 'memory'].map((of) => `container.resources.${bound}.${of}`)),
]

/** Kubernetes leaves keys with no prefix to users. Injectors, clouds and runtimes act on those that have one. */
const KEYS = { labels: ['*', 'app.kubernetes.io/*'], annotations: ['*'] }

/** Where a class's settings have metadata. */
const OBJECTS = [['pod'], ['deployment'], ['deployment', 'spec', 'template'], ['service'], ['serviceAccount']]

/** What a Gateway's parameters set and may not. */
export function forbiddenSettings(settings: RouterSettings, ofClass: RouterSettings): string[] {
  const { tenants, ...rest } = settings
  const { maxReplicas = MAX_REPLICAS, fields = [] } = ofClass.tenants ?? {}
  const faults = tenants
    ? ["spec.tenants counts only in a GatewayClass's parameters in the controller's namespace"]
    : []
  const patterns = [...FIELDS, ...fields]
  for (const [path, value] of leavesOf(rest)) {
    const field = path.join('.')
    const isEmpty = sameJson(value, {})
    // An empty mapping changes nothing where a mapping belongs. Anywhere else it would replace what the class has.
    const holdsAllowed = !field.includes('.') || patterns.some((pattern) => pattern.startsWith(`${field}.`))
    if (holdsAllowed && isEmpty) continue
    // By whole names, since a name may have dots: `cpu.example.com/cards` is not under `cpu`.
    const isUnder = (pattern: string): boolean => path.some((_, last) => path.slice(0, last + 1).join('.') === pattern)
    const replaces = (pattern: string): boolean => !isEmpty && pattern.startsWith(`${field}.`)
    if (!isAllowed(patterns, (pattern, refuses) => isUnder(pattern) || (refuses && replaces(pattern)))) {
      faults.push(`spec.${field} is not allowed; ${remedy('fields')}`)
    } else if (JSON.stringify(value).includes('$(')) {
      // The kubelet would expand it, and the class may have put secrets in the environment.
      faults.push(`spec.${field} cannot refer to a variable with "$("`)
    }
  }
  const most = Math.max(maxReplicas, ofClass.replicas ?? 0)
  const replicas = Math.max(settings.replicas ?? 0, Number(valueAt(settings.deployment, ['spec', 'replicas'])) || 0)
  if (replicas > most) faults.push(`spec.replicas is at most ${most}, unless the class raises tenants.maxReplicas`)
  return faults
}

/** The labels and annotations that a Gateway sets and may not. `ownLabels` are overridden, so they can do no harm. */
export function forbiddenMetadata(
  infrastructure: Infrastructure,
  ofClass: RouterSettings,
  ownLabels: Readonly<Record<string, string>>,
): string[] {
  return (['labels', 'annotations'] as const).flatMap((part) => {
    const patterns = [...KEYS[part], ...(ofClass.tenants?.[part] ?? [])]
    return Object.entries(infrastructure[part]).flatMap(([key, value]) => {
      if (part === 'labels' && Object.hasOwn(ownLabels, key)) return []
      const field = `spec.infrastructure.${part}: ${key}`
      if (!isAllowed(patterns, (pattern) => matchesKey(pattern, key))) return `${field} is not allowed; ${remedy(part)}`
      const fixed = OBJECTS.map((object) => valueAt(ofClass, [...object, 'metadata', part, key]) ?? value)
      return fixed.every((each) => each === value) ? [] : `${field} is set by the GatewayClass; remove it here`
    })
  })
}

function remedy(list: string): string {
  return `remove it, or have it added to tenants.${list} in the GatewayClass's parameters`
}

/** The last pattern that matches decides, and one that starts with `!` refuses. */
function isAllowed(patterns: readonly string[], matches: (pattern: string, refuses: boolean) => boolean): boolean {
  const last = patterns.findLast((pattern) => matches(pattern.replace(/^!/, ''), pattern.startsWith('!')))
  return last !== undefined && !last.startsWith('!')
}

/** A final `*` stands for the rest of a name, and never for a prefix. */
function matchesKey(pattern: string, key: string): boolean {
  if (!pattern.endsWith('*')) return pattern === key
  const start = pattern.slice(0, -1)
  return key.startsWith(start) && !key.includes('/', start.length)
}

/** Each value that has no fields, by its path. A deletion counts as the whole of what it deletes. */
function* leavesOf(value: unknown, path: readonly string[] = []): Generator<[path: readonly string[], value: unknown]> {
  if (isMapping(value) && Object.keys(value).length > 0 && !isDeletion(value)) {
    for (const [name, field] of Object.entries(value)) yield* leavesOf(field, [...path, name])
  } else if (value !== undefined) {
    yield [path, value]
  }
}
