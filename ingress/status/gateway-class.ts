import { fails, holds, unless } from './conditions.ts'
import type { Condition, Verdict } from './verdict.ts'

/** In the sorted order that the Gateway API asks for. The conformance suite runs the tests of each. */
const FEATURES = [
  'BackendTLSPolicy',
  'BackendTLSPolicySANValidation',
  'GRPCRoute',
  'GRPCRouteNamedRouteRule',
  'Gateway',
  'GatewayAddressEmpty',
  'GatewayBackendClientCertificate',
  'GatewayFrontendClientCertificateValidation',
  'GatewayFrontendClientCertificateValidationInsecureFallback',
  'GatewayHTTPListenerIsolation',
  'GatewayHTTPSListenerDetectMisdirectedRequests',
  'GatewayInfrastructure',
  'GatewayPort8080',
  'GatewayStaticAddresses',
  'HTTPRoute',
  'HTTPRoute303RedirectStatusCode',
  'HTTPRoute307RedirectStatusCode',
  'HTTPRoute308RedirectStatusCode',
  'HTTPRouteBackendProtocolH2C',
  'HTTPRouteBackendProtocolWebSocket',
  'HTTPRouteBackendRequestHeaderModification',
  'HTTPRouteBackendTimeout',
  'HTTPRouteCORS',
  'HTTPRouteDestinationPortMatching',
  'HTTPRouteHostRewrite',
  'HTTPRouteMethodMatching',
  'HTTPRouteNamedRouteRule',
  'HTTPRouteParentRefPort',
  'HTTPRoutePathRedirect',
  'HTTPRoutePathRewrite',
  'HTTPRoutePortRedirect',
  'HTTPRouteQueryParamMatching',
  'HTTPRouteRequestMirror',
  'HTTPRouteRequestMultipleMirrors',
  'HTTPRouteRequestPercentageMirror',
  'HTTPRouteRequestTimeout',
  'HTTPRouteResponseHeaderModification',
  'HTTPRouteRetry',
  'HTTPRouteRetryBackendTimeout',
  'HTTPRouteRetryConnectionError',
  'HTTPRouteSchemeRedirect',
  'ListenerSet',
  'ReferenceGrant',
  'TCPRoute',
  'TLSRoute',
  'TLSRouteModeMixed',
  'TLSRouteModeTerminate',
  'UDPRoute',
]

const MINORS = { oldest: 2, newest: 6 }

/** It is accepted whatever the version of the CRDs, since an unknown one mostly works. */
export function judgeClass(crdVersion: string | undefined): Verdict {
  const conditions = [unless('Accepted', undefined, 'Fairlead serves the Gateways of this class')]
  if (crdVersion) conditions.push(supportedVersion(crdVersion))
  return { of: 'class', conditions, supportedFeatures: FEATURES }
}

function supportedVersion(version: string): Condition {
  const minor = Number(/^v1\.(\d+)\./.exec(version)?.[1])
  const message = `the CRDs are of Gateway API ${version}, and v1.${MINORS.oldest} to v1.${MINORS.newest} are supported`
  return minor >= MINORS.oldest && minor <= MINORS.newest
    ? holds('SupportedVersion', { reason: 'SupportedVersion', message })
    : fails('SupportedVersion', { reason: 'UnsupportedVersion', message })
}
