---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: calendars.daybook.dev
spec:
  group: daybook.dev
  names:
    categories:
    - daybook
    kind: Calendar
    listKind: CalendarList
    plural: calendars
    singular: calendar
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.holidays
      name: Holidays
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Calendar says which days are business days, for the feeds that
          name it in calendarRef.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: The days that are closed.
            properties:
              closed:
                description: More dates that are closed, such as 2026-12-24.
                items:
                  maxLength: 32
                  type: string
                maxItems: 500
                type: array
                x-kubernetes-list-type: atomic
              holidays:
                description: Sets of holidays. A day in any of them is closed.
                items:
                  description: HolidaySet names the public holidays of a country or
                    a payment system.
                  enum:
                  - DE
                  - ECB
                  - GB
                  - IT
                  - US
                  - US-Fed
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              open:
                description: Dates that are business days, although they are holidays
                  or in a weekend.
                items:
                  maxLength: 32
                  type: string
                maxItems: 500
                type: array
                x-kubernetes-list-type: atomic
              weekend:
                description: 'The days that are closed every week. An empty list means
                  none. Default: Saturday and Sunday.'
                items:
                  description: Weekday is a day of the week.
                  enum:
                  - Monday
                  - Tuesday
                  - Wednesday
                  - Thursday
                  - Friday
                  - Saturday
                  - Sunday
                  type: string
                maxItems: 7
                type: array
                x-kubernetes-list-type: atomic
            type: object
          status:
            default: {}
            description: Whether the spec is valid.
            properties:
              conditions:
                description: |-
                  Ready, Reconciling and Stalled say whether the spec can run. LastRunSucceeded, Fresh, DaysComplete and Published
                  say how the data is doing. A Run has Succeeded, and Disrupted after an eviction.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                default: -1
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
