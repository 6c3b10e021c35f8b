# Health checks for Daybook's kinds, as a patch to Argo CD's own ConfigMap.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  # Health says whether a spec can run. A partner's late file must not hold up a sync.
  resource.customizations.health.daybook.dev_Connection: &ready |
    local status, conditions = obj.status or {}, {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready = conditions.Ready
    if ready == nil or status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "waiting for Daybook's manager"}
    elseif conditions.Stalled ~= nil then
      return {status = "Degraded", message = ready.message}
    elseif ready.status ~= "True" then
      return {status = "Progressing", message = ready.message}
    elseif obj.spec.suspend then
      return {status = "Suspended", message = "automatic runs are stopped"}
    end
    return {status = "Healthy", message = ready.message}
  resource.customizations.health.daybook.dev_Calendar: *ready
  resource.customizations.health.daybook.dev_Datasource: *ready
  resource.customizations.health.daybook.dev_Output: *ready
  resource.customizations.health.daybook.dev_Run: |
    local health = {True = "Healthy", False = "Degraded", Unknown = "Progressing"}
    for _, condition in ipairs((obj.status or {}).conditions or {}) do
      if condition.type == "Succeeded" then
        return {status = health[condition.status], message = condition.message}
      end
    end
    return {status = "Progressing", message = "waiting for Daybook's manager"}
