package kube

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

// LeaseName is a Lease's namespace and name. It is a flag's value.
type LeaseName struct{ Namespace, Name string }

// Set reads "namespace/name".
func (n *LeaseName) Set(text string) error {
	n.Namespace, n.Name, _ = strings.Cut(text, "/")
	if text != "" && (n.Namespace == "" || n.Name == "") {
		return errors.New("it must be NAMESPACE/NAME")
	}
	return nil
}

func (n *LeaseName) String() string { return strings.Trim(n.Namespace+"/"+n.Name, "/") }

// Type names the value in a flag's help.
func (*LeaseName) Type() string { return "namespace/name" }

// These are the times of Kubernetes' own elections. A leader stops well before another may take its place.
const (
	LeaseLookEvery = 2 * time.Second
	leaseLeadsFor  = 10 * time.Second
	leaseLastsFor  = 15 * time.Second
)

// Lease follows one of Kubernetes' Leases, and can hold it. It is for one goroutine.
// client-go's own election would bring in the full clientset, which doubles the build.
type Lease struct {
	client *Client
	name   LeaseName
	// seen is the Lease as it was last read. changed is when that last differed, by our clock: others' may be wrong.
	seen    coordinationv1.Lease
	changed time.Time
	// renewed is true once it has been seen to differ from one reading to the next.
	renewed bool
}

// Lease returns a Lease that has sent nothing yet.
func (c *Client) Lease(name LeaseName) *Lease { return &Lease{client: c, name: name} }

func (l *Lease) address(request *rest.Request) *rest.Request {
	request = request.AbsPath("/apis", coordinationv1.SchemeGroupVersion.String()).MaxRetries(0)
	return request.Namespace(l.name.Namespace).Resource("leases").SetHeader("Content-Type", runtime.ContentTypeJSON)
}

// Holder returns who holds the Lease. That is "" if nobody does, or if its holder has stopped renewing it.
func (l *Lease) Holder(ctx context.Context) (string, error) {
	var now coordinationv1.Lease
	err := Call(ctx, l.address(l.client.Core.Get()).Name(l.name.Name), &now)
	if err != nil && !apierrors.IsNotFound(err) {
		return "", err
	}
	if now.ResourceVersion != l.seen.ResourceVersion {
		l.changed = time.Now()
		l.renewed = l.seen.ResourceVersion != ""
	}
	l.seen = now
	if now.Spec.HolderIdentity == nil || time.Since(l.changed) > leaseLastsFor {
		return "", nil
	}
	return *now.Spec.HolderIdentity, nil
}

// Alive reports whether the Lease has a holder that has been seen to renew it lately.
func (l *Lease) Alive(ctx context.Context) bool {
	holder, err := l.Holder(ctx)
	return err == nil && holder != "" && l.renewed
}

// write gives the Lease a holder. It fails if the Lease has changed since it was last read.
func (l *Lease) write(ctx context.Context, holder string) error {
	next := coordinationv1.Lease{ObjectMeta: l.seen.ObjectMeta, Spec: coordinationv1.LeaseSpec{
		HolderIdentity:       &holder,
		LeaseDurationSeconds: new(int32(leaseLastsFor.Seconds())),
		RenewTime:            new(metav1.NowMicro()),
	}}
	next.Name = l.name.Name
	body, err := json.Marshal(&next)
	if err != nil {
		return err
	}
	request := l.address(l.client.Core.Put()).Name(l.name.Name)
	if next.ResourceVersion == "" {
		request = l.address(l.client.Core.Post())
	}
	return Call(ctx, request.Body(body), &next)
}

// Claim takes or renews the Lease unless another holds it, and returns until when the caller may lead. That is zero if
// another does. To give the Lease up, see Release.
func (l *Lease) Claim(ctx context.Context, identity string) (until time.Time, err error) {
	until = time.Now().Add(leaseLeadsFor)
	ctx, cancel := context.WithTimeout(ctx, leaseLeadsFor/2)
	defer cancel()
	holder, err := l.Holder(ctx)
	if err != nil || holder != "" && holder != identity {
		return time.Time{}, err
	}
	err = l.write(ctx, identity)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return time.Time{}, nil
	}
	return until, err
}

// Release lets another take the Lease at once, if the caller holds it.
func (l *Lease) Release(ctx context.Context, identity string) error {
	holder, err := l.Holder(ctx)
	if err != nil || holder != identity {
		return err
	}
	return l.write(ctx, "")
}
