# Laid over authentication.yaml.
jwt:
  - issuer:
      url: ${url}
      audiences: ["${audience}"]
      certificateAuthority: ${authority}
    claimValidationRules: ${claimRules}
    claimMappings:
      username: {claim: "${userClaim}", prefix: "${userPrefix}"}
      groups: {claim: "${groupsClaim}", prefix: "${groupsPrefix}"}
    userValidationRules:
      - expression: >-
          !user.username.startsWith('system:') &&
          (!has(user.groups) || user.groups.all(name, !name.startsWith('system:')))
        message: a token may not name one of Kubernetes' own users or groups
