// Package servetest runs a real server for tests, and holds every exchange to the OpenAPI document.
package servetest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/berth/berth/api"
	"github.com/berth/berth/models"
	"github.com/berth/berth/serve"
)

// Server is a running server and a client of it.
type Server struct {
	api.Client
	Handler *serve.Server
	t       testing.TB
}

// Catalog loads the shipped models and those in dir, which may be empty.
func Catalog(t testing.TB, dir string) *models.Catalog {
	t.Helper()
	catalog, err := models.NewCatalog(t.Context(), models.Config{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

// Start serves until the test ends. With no catalog it has the shipped models, which must load.
func Start(t testing.TB, config serve.Config) *Server {
	t.Helper()
	if config.Catalog == nil {
		config.Catalog = Catalog(t, "")
		if err := config.Catalog.LoadAll(); err != nil {
			t.Fatal(err)
		}
	}
	handler, err := serve.New(config)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &Server{api.Client{URL: server.URL, HTTP: server.Client()}, handler, t}
}

var router = sync.OnceValues(func() (routers.Router, error) {
	text, err := api.OpenAPI()
	if err != nil {
		return nil, err
	}
	document, err := openapi3.NewLoader().LoadFromData(text)
	if err != nil {
		return nil, err
	}
	return legacy.NewRouter(document) // which validates the document
})

// Do sends a request with any headers, given as names and values, and returns the status and body.
// The reply must match the OpenAPI document, and so must the request if it succeeded.
func (s *Server) Do(method, path, body string, headers ...string) (int, string) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+path, strings.NewReader(body))
	s.check(err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := s.HTTP.Do(request)
	s.check(err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	s.check(err)
	s.validate(request, body, response, reply)
	return response.StatusCode, string(reply)
}

// validate holds one exchange to the OpenAPI document.
func (s *Server) validate(request *http.Request, body string, response *http.Response, reply []byte) {
	s.t.Helper()
	ctx, succeeded := s.t.Context(), response.StatusCode < http.StatusBadRequest
	routes, err := router()
	s.check(err)
	path := request.URL.Path
	route, parameters, err := routes.FindRoute(httptest.NewRequestWithContext(ctx, request.Method, path, nil))
	if err != nil {
		if succeeded {
			s.t.Fatalf("%s %s is not in the OpenAPI document", request.Method, path)
		}
		return
	}
	input := &openapi3filter.RequestValidationInput{
		Request:    request,
		Route:      route,
		PathParams: parameters,
		Options: &openapi3filter.Options{
			SkipSettingDefaults: true,
			AuthenticationFunc:  openapi3filter.NoopAuthenticationFunc,
		},
	}
	if succeeded && json.Valid([]byte(body)) {
		request.Body = io.NopCloser(strings.NewReader(body))
		request.Header.Set("Content-Type", "application/json")
		s.check(openapi3filter.ValidateRequest(ctx, input))
	}
	isJSON := strings.Contains(response.Header.Get("Content-Type"), "json")
	s.check(openapi3filter.ValidateResponse(ctx, &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input,
		Status:                 response.StatusCode,
		Header:                 response.Header,
		Body:                   io.NopCloser(bytes.NewReader(reply)),
		Options:                &openapi3filter.Options{IncludeResponseStatus: true, ExcludeResponseBody: !isJSON},
	}))
}

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Call sends a request that must succeed, and decodes the reply.
func Call[Reply any](s *Server, method, path, body string, headers ...string) (reply Reply) {
	s.t.Helper()
	status, text := s.Do(method, path, body, headers...)
	if status >= http.StatusMultipleChoices {
		s.t.Fatalf("%s %s: %d %s", method, path, status, text)
	}
	s.check(json.Unmarshal([]byte(text), &reply))
	return reply
}

// Refused checks that a request gets a status and a problem whose detail holds some text.
func (s *Server) Refused(method, path, body string, status int, detail string, headers ...string) {
	s.t.Helper()
	got, text := s.Do(method, path, body, headers...)
	var problem api.Problem
	err := json.Unmarshal([]byte(text), &problem)
	if err != nil || got != status || !strings.Contains(problem.Detail, detail) {
		s.t.Errorf("%s %s %.200s:\n got %d %s\nwant %d %s", method, path, body, got, text, status, detail)
	}
}

// JSON encodes a value that is known to encode.
func JSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
