package apply

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/objects"
)

// The reasons of Events.
const (
	reasonCordoned   = "Cordoned"
	reasonFreed      = "Freed"
	reasonUncordoned = "Uncordoned"
	reasonEvicted    = "Evicted"
	reasonRolledOut  = "RolledOut"
	reasonMoved      = "Moved"
)

// eventPatience is short, since a run waits for each of its Events.
const eventPatience = 5 * time.Second

// events tells the log, and the cluster, what a run does. After one Event has failed, it tells only the log.
type events struct {
	client *kube.Client
	log    *slog.Logger
	failed bool
}

func (e *events) onNode(ctx context.Context, name, reason, message string) {
	e.log.Info(reason, "node", name, "detail", message)
	// The kubelet too gives a node's name as its UID, and kubectl describe looks for that.
	e.emit(ctx, corev1.ObjectReference{Kind: "Node", Name: name, UID: types.UID(name)}, reason, message)
}

func (e *events) onPod(ctx context.Context, pod *objects.Pod, reason, message string) {
	e.log.Info(reason, "pod", pod.QualifiedName(), "detail", message)
	about := corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace(), Name: pod.Name, UID: pod.UID}
	e.emit(ctx, about, reason, message)
}

func (e *events) emit(ctx context.Context, about corev1.ObjectReference, reason, message string) {
	if e.failed {
		return
	}
	about.APIVersion = "v1"
	namespace := about.Namespace
	if namespace == "" {
		namespace = metav1.NamespaceDefault
	}
	now := metav1.Now()
	body, err := json.Marshal(&corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: objects.Manager + "-"},
		InvolvedObject: about,
		Type:           corev1.EventTypeNormal,
		Reason:         reason,
		Message:        message,
		Source:         corev1.EventSource{Component: objects.Manager},
		FirstTimestamp: now,
		LastTimestamp:  now,
		Count:          1,
	})
	if err == nil {
		request := e.client.Core.Post().Namespace(namespace).Resource("events").Timeout(eventPatience)
		err = request.MaxRetries(0).Body(body).Do(ctx).Error()
	}
	if err != nil && ctx.Err() == nil {
		e.failed = true
		e.log.Warn("this run will emit no more Events", "error", err)
	}
}
