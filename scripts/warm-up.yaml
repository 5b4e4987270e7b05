# Synthesized by the build. Not the example, which users edit.
name: a
clusters:
  a:
    ovh: { serviceName: a, region: A, nodePools: { a: { flavor: a } } }
    access:
      cloudAccount: a
      requesterId: a
      createNamespaces: [a]
      users:
        a: { clusterRole: a, namespaces: [a] }
        b:
          clusterWide: true
          expiresAfter: 1d
          rules: [{ apiGroups: [""], resources: [a], verbs: [a] }]
  b:
    eks: { name: a, region: eu-west-1 }
    loadBalancerController: {}
    webhooks:
      a:
        image: a
        validating:
          - path: /a
            rules: [{ apiGroups: [""], apiVersions: [a], resources: [a], operations: [CREATE] }]
zones: { example.com: {} }
certificates: { a: { domain: example.com } }
