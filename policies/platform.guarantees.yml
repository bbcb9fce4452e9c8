# What must stay true of platform.policy, whatever its rules become.
guarantees:
  - name: Private keys are never merged
    when: action.kind == "code.merge" and action.touches_path("**/*.pem")
    always: deny
  - name: Production deploys need a person
    when: action.kind == "deploy.start" and action.target == "production"
    never: allow
