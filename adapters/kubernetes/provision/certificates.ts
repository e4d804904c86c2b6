// The library needs this loaded before it.
import 'reflect-metadata'
import { createPrivateKey, KeyObject, webcrypto } from 'node:crypto'
import { isIP } from 'node:net'
import * as x509 from '@peculiar/x509'

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' }
const DAY_MS = 86_400_000

/** Replacing the authority restarts every router, so it is made to outlast the installation. */
const AUTHORITY_DAYS = 30 * 365
const SERVING_DAYS = 30

/** PEM. */
export interface KeyPair {
  readonly cert: string
  readonly key: string
}

export async function createAuthority(now: number): Promise<KeyPair> {
  const keys = await generateKeys()
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: 'CN=Fairlead feed authority',
    ...validity(now, AUTHORITY_DAYS),
    keys,
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  })
  return asPem(certificate, keys)
}

/** `host` is as a URL has it: an IPv6 address may be in brackets. */
export async function issue(authority: KeyPair, host: string, now: number): Promise<KeyPair> {
  const issuer = new x509.X509Certificate(authority.cert)
  const secret = createPrivateKey(authority.key).export({ type: 'pkcs8', format: 'der' })
  const keys = await generateKeys()
  const value = host.replace(/^\[(.*)\]$|\.$/, '$1')
  const certificate = await x509.X509CertificateGenerator.create({
    subject: 'CN=Fairlead feed',
    issuer: issuer.subjectName,
    ...validity(now, SERVING_DAYS),
    publicKey: keys.publicKey,
    signingKey: await webcrypto.subtle.importKey('pkcs8', secret, ALGORITHM, false, ['sign']),
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension([{ type: isIP(value) ? 'ip' : 'dns', value }]),
      await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey),
    ],
  })
  if (!(await certificate.verify({ publicKey: issuer.publicKey, signatureOnly: true }))) {
    throw new Error("the key is not the certificate's")
  }
  return asPem(certificate, keys)
}

function generateKeys(): Promise<webcrypto.CryptoKeyPair> {
  return webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify'])
}

/** From a day ago, for nodes whose clocks are behind. */
function validity(now: number, days: number): { notBefore: Date; notAfter: Date } {
  return { notBefore: new Date(now - DAY_MS), notAfter: new Date(now + days * DAY_MS) }
}

function asPem(certificate: x509.X509Certificate, { privateKey }: webcrypto.CryptoKeyPair): KeyPair {
  const key = KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' })
  return { cert: `${certificate.toString('pem')}\n`, key: String(key) }
}
