{{/* The labels of a component. Takes (list $ "COMPONENT"). */}}
{{- define "tiptoe.labels" -}}
app.kubernetes.io/name: tiptoe
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* What all pods share. */}}
{{- define "tiptoe.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
terminationGracePeriodSeconds: 20
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
{{- end }}

{{/* What all containers share. */}}
{{- define "tiptoe.container" -}}
image: {{ required "set image.name to an image built from deploy/Dockerfile" .Values.image.name | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
envFrom:
  - secretRef: {name: {{ .Values.secret | quote }}}
securityContext:
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
{{- end }}
