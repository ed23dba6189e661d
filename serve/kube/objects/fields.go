package objects

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

// This file lists the fields that summaries are made from. A field that is missing here is empty in an object that
// came as JSON, though not in one that came from the API server.

var (
	quantities = each(quantity)
	requests   = only(fields{"requests": quantities})
	// presence copies none of an object but that it is there.
	presence = only(nil)
)

var metadata = only(fields{
	"name":              whole,
	"namespace":         whole,
	"uid":               whole,
	"generation":        whole,
	"labels":            whole,
	"ownerReferences":   whole,
	"creationTimestamp": whole,
	"deletionTimestamp": whole,
	"annotations": only(fields{
		safeToEvict:                       whole,
		scaleDownDisabled:                 whole,
		doNotDisrupt:                      whole,
		FloorAnnotation:                   whole,
		CordonAnnotation:                  whole,
		RunAnnotation:                     whole,
		ExpectsAnnotation:                 whole,
		selectedNodeAnnotation:            whole,
		corev1.BetaStorageClassAnnotation: whole,

		safeToLose:                             whole,
		daemonSetPod:                           whole,
		doNotEvict:                             whole,
		doNotConsolidate:                       whole,
		corev1.MirrorPodAnnotationKey:          whole,
		batchv1.JobIndexFailureCountAnnotation: whole,
	}),
})

var conditions = only(fields{"type": whole, "status": whole, "reason": whole})

// plainFields is for the kinds that are small and have no quantities.
var plainFields = only(fields{"metadata": metadata, "spec": whole, "status": whole})

var namespaceFields = only(fields{"metadata": metadata})

var nodeFields = only(fields{
	"metadata": metadata,
	"spec":     only(fields{"unschedulable": whole, "taints": whole}),
	"status":   only(fields{"allocatable": quantities, "conditions": conditions}),
})

var containers = only(fields{"name": whole, "resources": requests, "restartPolicy": whole, "ports": whole})

var containerStatuses = only(fields{
	"name":               whole,
	"resources":          requests,
	"allocatedResources": quantities,
	"state":              only(fields{"running": presence, "terminated": only(fields{"finishedAt": whole})}),
})

var podVolumes = only(fields{
	"name":                  whole,
	"persistentVolumeClaim": whole,
	"emptyDir":              only(fields{"medium": whole}),
	"ephemeral":             presence,
	"hostPath":              presence,
	"csi":                   presence,
	"flexVolume":            presence,
	"awsElasticBlockStore":  presence,
	"gcePersistentDisk":     presence,
	"azureDisk":             presence,
	"cinder":                presence,
	"vsphereVolume":         presence,
	"portworxVolume":        presence,
	"iscsi":                 presence,
	"fc":                    presence,
	"rbd":                   presence,
})

var podFields = only(fields{
	"metadata": metadata,
	"spec": only(fields{
		"nodeName":                  whole,
		"restartPolicy":             whole,
		"containers":                containers,
		"initContainers":            containers,
		"overhead":                  quantities,
		"resources":                 requests,
		"nodeSelector":              whole,
		"affinity":                  whole,
		"tolerations":               whole,
		"topologySpreadConstraints": whole,
		"resourceClaims":            whole,
		"priority":                  whole,
		"priorityClassName":         whole,
		"schedulingGates":           whole,
		"volumes":                   podVolumes,
	}),
	"status": only(fields{
		"phase":                 whole,
		"nominatedNodeName":     whole,
		"startTime":             whole,
		"conditions":            conditions,
		"containerStatuses":     containerStatuses,
		"initContainerStatuses": containerStatuses,
		"resourceClaimStatuses": whole,
	}),
})

var jobFields = only(fields{
	"metadata": only(fields{"uid": whole}),
	"spec": only(fields{
		"backoffLimit":          whole,
		"backoffLimitPerIndex":  whole,
		"podFailurePolicy":      whole,
		"activeDeadlineSeconds": whole,
	}),
	"status": only(fields{"failed": whole, "uncountedTerminatedPods": whole}),
})

var volumeClaimFields = only(fields{
	"metadata": metadata,
	"spec": only(fields{
		"storageClassName": whole,
		"accessModes":      whole,
		"volumeMode":       whole,
		"resources":        requests,
		"volumeName":       whole,
		"selector":         whole,
	}),
})

var volumeFields = only(fields{
	"metadata": metadata,
	"spec": only(fields{
		"storageClassName": whole,
		"accessModes":      whole,
		"volumeMode":       whole,
		"capacity":         quantities,
		"csi":              only(fields{"driver": whole, "volumeHandle": whole}),
		"nodeAffinity":     whole,
		"local":            presence,
		"hostPath":         presence,
		"claimRef":         whole,
	}),
	"status": only(fields{"phase": whole}),
})

var storageClassFields = only(fields{
	"metadata":          metadata,
	"provisioner":       whole,
	"volumeBindingMode": whole,
	"allowedTopologies": whole,
})

var deviceSliceFields = only(fields{
	"metadata": metadata,
	"spec": only(fields{
		"driver":       whole,
		"pool":         whole,
		"nodeName":     whole,
		"nodeSelector": whole,
		"devices": only(fields{
			"name":                     whole,
			"attributes":               whole,
			"capacity":                 each(only(fields{"value": quantity})),
			"allowMultipleAllocations": whole,
		}),
	}),
})

var deviceRequests = only(fields{
	"deviceClassName": whole,
	"selectors":       whole,
	"allocationMode":  whole,
	"count":           whole,
	"adminAccess":     whole,
})

var deviceResults = only(fields{
	"driver":      whole,
	"pool":        whole,
	"device":      whole,
	"adminAccess": whole,
	"shareID":     whole,
})

var deviceClaimFields = only(fields{
	"metadata": metadata,
	"spec": only(fields{
		"devices": only(fields{"requests": only(fields{"exactly": deviceRequests, "firstAvailable": deviceRequests})}),
	}),
	"status": only(fields{
		"reservedFor": whole,
		"allocation":  only(fields{"nodeSelector": whole, "devices": only(fields{"results": deviceResults})}),
	}),
})
