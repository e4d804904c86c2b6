import type { LabelSelector } from '../resources/common.ts'
import type { Resource } from '../resources/resource.ts'
import type { Resources } from './store.ts'

interface NamespaceRule {
  readonly from: 'All' | 'Selector' | 'Same' | 'None'
  readonly selector?: LabelSelector
}

/** Whether a parent's `allowedRoutes` or `allowedListeners` takes in a child's namespace. */
export function admits(
  parent: Resource,
  { from, selector }: NamespaceRule,
  { metadata: { namespace } }: Resource,
  resources: Resources,
): boolean {
  if (from !== 'Selector') return from === 'All' || (from === 'Same' && namespace === parent.metadata.namespace)
  // The API server gives every namespace its name as a label.
  const labels = {
    ...resources.get('Namespace', '', namespace)?.metadata.labels,
    'kubernetes.io/metadata.name': namespace,
  }
  return selector !== undefined && selects(selector, new Map(Object.entries(labels)))
}

function selects({ matchLabels = {}, matchExpressions = [] }: LabelSelector, labels: Map<string, string>): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels.get(key) === value) &&
    matchExpressions.every(({ key, operator, values }) => {
      const listed = values.some((value) => value === labels.get(key))
      return { In: listed, NotIn: !listed, Exists: labels.has(key), DoesNotExist: !labels.has(key) }[operator]
    })
  )
}
