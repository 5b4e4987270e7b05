# yaml-language-server: $schema=./dist/keyturn.schema.json
# An example of every kind of stack. docs/reference.md lists every key.
# No secret belongs here: each provider takes credentials from its usual environment.
name: acme # the accounts live in the namespace acme-access

vault:
  address: https://vault.example.com # default: VAULT_ADDR
  mount: secret

clusters:
  shop:
    ovh: # the stack shop-cluster
      serviceName: 0123456789abcdef0123456789abcdef
      region: GRA11 # or kubeId, for a cluster that exists
      nodePools:
        main: { flavor: b3-8, minNodes: 1, maxNodes: 3 }
    access: # the stack shop-access, which fills secret/ovh/retail/req-1042/<user>
      cloudAccount: retail
      requesterId: req-1042
      createNamespaces: [shop]
      admin: { username: renewer, version: 1 }
      users:
        # Raise a version and deploy: that token dies, and Vault gets a new one.
        alice: { clusterRole: edit, namespaces: [shop], version: 1 }
        # With overlap, the old token works until the raise after that.
        ci: { clusterRole: edit, namespaces: [shop], rotation: overlap }
        # This token enters no state. A deploy renews it once half its life has passed.
        audit: { clusterRole: view, clusterWide: true, expiresAfter: 30d }
        logs:
          namespaces: [shop]
          rules: [{ apiGroups: [""], resources: [pods, pods/log], verbs: [get, list] }]

  prod:
    eks: { name: prod, region: eu-west-1 } # signs in through keyturn-auth
    loadBalancerController: # the stack prod-load-balancer
      certificateVersion: 1
      caVersion: 1 # raise it by one for a new CA, by three after a leak
    webhooks: # the stack prod-webhooks
      # policy: { pepr: ./examples/policy/dist } # a Pepr module, once it is built
      guard:
        image: registry.example.com/guard:1.4
        port: 8443
        validating:
          - path: /validate
            rules:
              - {
                  apiGroups: [""],
                  apiVersions: [v1],
                  resources: [configmaps],
                  operations: [CREATE],
                }

zones:
  example.com: { id: Z0123456789ABCDEFGHIJ } # or {}, to look the id up

certificates: # the stack certificates
  site:
    domain: example.com
    altNames: ["*.example.com"]
    regions: [us-east-1, eu-west-1] # CloudFront needs us-east-1
    version: 1
