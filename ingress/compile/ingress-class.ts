import type { ResourceOf } from '../resources/resource.ts'
import type { Context } from './context.ts'

export const INGRESS_CONTROLLER = 'fairlead.dev/ingress-controller'

/** In a cluster, an IngressClass that names another controller is that one's, whatever it is called. */
export function isServed({ metadata, spec }: ResourceOf<'Ingress'>, { options, resources }: Context): boolean {
  const { ingressClasses: listed, cluster } = options
  if (!listed && !cluster) return true
  const isOurs = (name: string): boolean => {
    const known = cluster && resources.get('IngressClass', '', name)
    if (!known) return listed?.includes(name) ?? false
    return known.spec.controller === INGRESS_CONTROLLER && (listed?.includes(name) ?? true)
  }
  const className = metadata.annotations?.['kubernetes.io/ingress.class'] ?? spec.ingressClassName
  if (className) return isOurs(className)
  return resources
    .list('IngressClass')
    .some(
      ({ metadata: { name, annotations } }) =>
        annotations?.['ingressclass.kubernetes.io/is-default-class'] === 'true' && isOurs(name),
    )
}
