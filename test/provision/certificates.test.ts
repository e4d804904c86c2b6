import { X509Certificate } from 'node:crypto'
import { expect, test } from 'vitest'
import { createAuthority, issue } from '../../adapters/kubernetes/provision/certificates.ts'
import { prepareProvisioning } from '../../cli/controller/provisioning.ts'

const now = Date.UTC(2030, 0, 10)
const authority = await createAuthority(now)

test.each([
  ['feed.fairlead-system.svc', 'DNS:feed.fairlead-system.svc'],
  ['feed.example.', 'DNS:feed.example'],
  ['192.0.2.1', 'IP Address:192.0.2.1'],
  ['[2001:db8::1]', 'IP Address:2001:DB8:0:0:0:0:0:1'],
])('a certificate for %s', async (host, name) => {
  const certificate = new X509Certificate((await issue(authority, host, now)).cert)
  expect(certificate.subjectAltName).toBe(name)
  expect(certificate.verify(new X509Certificate(authority.cert).publicKey)).toBe(true)
  expect([certificate.validFrom, certificate.validTo]).toEqual(['Jan  9 00:00:00 2030 GMT', 'Feb  9 00:00:00 2030 GMT'])
})

test("an authority with another's key is refused", async () => {
  const { key } = await createAuthority(now)
  await expect(issue({ ...authority, key }, 'feed', now)).rejects.toThrow("the key is not the certificate's")
})

test.each([true, false])(
  '--feed-ca is refused without a certificate (--feed-plaintext: %s)',
  async (allowPlaintext) => {
    const surroundings = { feed: { port: 4190, allowPlaintext } }
    const prepared = prepareProvisioning({ namespace: 'home' }, { feedCa: 'PEM' }, surroundings)
    await expect(prepared).rejects.toThrow('--tls-cert')
  },
)
