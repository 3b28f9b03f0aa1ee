# Only in what `slipway export terraform` writes: the way back to Slipway.

variable "spec" {
  description = "What the overlay below needs to know of the spec."
  type        = object({ cloud = string, groups = list(string), endpoint = string })
}

output "slipway" {
  description = "An overlay for the spec, which makes these machines its hosts."
  value = yamlencode({
    spec = {
      provider = {
        (var.spec.cloud) = null
        ssh = {
          user     = var.login.user
          jumpHost = var.topology == "bastion" ? local.made["bastion"].public_address : null
        }
      }
      api     = { endpoint = coalesce(var.spec.endpoint, var.dns.name, local.api_address) }
      rollout = { maxSurge = null, maxUnavailable = null }
      nodeGroups = [for group in var.spec.groups : {
        name      = group
        count     = null
        autoscale = null
        zones     = null
        machine   = null
        hosts = [for name, made in local.made : {
          name        = name
          address     = var.topology == "public" ? made.public_address : made.address
          nodeAddress = made.address
          providerID  = made.provider_id
          region      = made.region == "" ? null : made.region
          zone        = made.zone == "" ? null : made.zone
        } if name != "bastion" && var.machines[name].group == group]
      }]
    }
  })
}
