# A baseline: the same five resources for each user, the way they are usually written in HCL.

variable "kubeconfig" { type = string }
variable "server" { type = string }
variable "ca_data" { type = string }
variable "versions" { type = map(number) }

provider "kubernetes" { config_path = var.kubeconfig }
provider "vault" {}

resource "kubernetes_namespace_v1" "home" {
  metadata { name = "plain-access" }
}

resource "terraform_data" "anchor" {
  for_each         = var.versions
  triggers_replace = each.value
}

resource "kubernetes_service_account_v1" "user" {
  for_each                        = var.versions
  automount_service_account_token = false
  metadata {
    name      = each.key
    namespace = kubernetes_namespace_v1.home.metadata[0].name
  }
  lifecycle { replace_triggered_by = [terraform_data.anchor[each.key]] }
}

resource "kubernetes_secret_v1" "token" {
  for_each = var.versions
  type     = "kubernetes.io/service-account-token"
  metadata {
    name        = each.key
    namespace   = kubernetes_namespace_v1.home.metadata[0].name
    annotations = { "kubernetes.io/service-account.name" = kubernetes_service_account_v1.user[each.key].metadata[0].name }
  }
  lifecycle { replace_triggered_by = [terraform_data.anchor[each.key]] }
}

resource "kubernetes_role_binding_v1" "user" {
  for_each = var.versions
  metadata {
    name      = "plain-${each.key}"
    namespace = "default"
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "edit"
  }
  subject {
    kind      = "ServiceAccount"
    name      = each.key
    namespace = kubernetes_namespace_v1.home.metadata[0].name
  }
}

resource "vault_generic_secret" "entry" {
  for_each            = var.versions
  path                = "secret/plain/${each.key}"
  delete_all_versions = true
  data_json = jsonencode({
    server  = var.server
    ca_data = var.ca_data
    token   = kubernetes_secret_v1.token[each.key].data["token"]
    kubeconfig = yamlencode({
      apiVersion      = "v1"
      kind            = "Config"
      clusters        = [{ name = "lab", cluster = { server = var.server, certificate-authority-data = var.ca_data } }]
      users           = [{ name = each.key, user = { token = kubernetes_secret_v1.token[each.key].data["token"] } }]
      contexts        = [{ name = each.key, context = { cluster = "lab", user = each.key } }]
      current-context = each.key
    })
  })
}
