#include "device/wrap.h"

#include <stddef.h>

#define LAYERS "Skua_Wrappers"

/* One wrapper on one object. */
typedef struct Layer {
  const SkuaWrapper *wrapper;
  struct Layer      *under;
  _Alignas(max_align_t) char data[];
} Layer;

/* In every class, the table of operations follows the header. */
static void *TableOf(void *object)
{
  return (PetscObject)object + 1;
}

static void Cover(void *object, Layer *layer)
{
  const SkuaWrapper *wrapper = layer->wrapper;
  const SkuaSlot    *ours    = wrapper->ops;
  SkuaSlot          *slot    = TableOf(object);

  memcpy(layer->data, slot, wrapper->ops_bytes);
  for (size_t i = 0; i < wrapper->ops_bytes / sizeof(SkuaSlot); i++)
    if (ours[i] && (slot[i] || wrapper->fills_slots)) slot[i] = ours[i];
}

static void Uncover(void *object, const Layer *layer)
{
  SkuaRevert(TableOf(object), layer->wrapper->ops, layer->data, layer->wrapper->ops_bytes);
}

static void Recover(void *object, Layer *layer)
{
  if (!layer) return;
  Uncover(object, layer);
  Recover(object, layer->under);
  Cover(object, layer);
}

static PetscErrorCode FreeLayers(void *top)
{
  PetscFunctionBegin;
  for (Layer *layer; (layer = *(Layer **)top);) {
    *(Layer **)top = layer->under;
    if (layer->wrapper->clear) PetscCall(layer->wrapper->clear(layer->data));
    PetscCall(PetscFree(layer));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetTop(void *object, Layer **layer)
{
  Layer **top;

  PetscFunctionBegin;
  *layer = NULL;
  PetscCall(SkuaObjectGetData(object, LAYERS, (void **)&top));
  if (top) *layer = *top;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaWrap(void *object, const SkuaWrapper *wrapper, void *data)
{
  Layer **top, *layer;

  PetscFunctionBegin;
  PetscCall(SkuaObjectEnsureData(object, LAYERS, sizeof(*top), FreeLayers, &top));
  PetscCall(PetscCalloc(sizeof(Layer) + wrapper->data_bytes, &layer));
  layer->wrapper = wrapper;
  layer->under   = *top;
  *top           = layer;
  Cover(object, layer);
  *(void **)data = layer->data;
  if (wrapper->start) PetscCall(wrapper->start(object, layer->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaUnwrap(void *object)
{
  Layer *top;

  PetscFunctionBegin;
  PetscCall(GetTop(object, &top));
  for (const Layer *layer = top; layer; layer = layer->under) Uncover(object, layer);
  if (top) PetscCall(PetscObjectCompose(object, LAYERS, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaRewrap(void *object)
{
  Layer *top;

  PetscFunctionBegin;
  PetscCall(GetTop(object, &top));
  Recover(object, top);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGetWrapperData(void *object, const SkuaWrapper *wrapper, void *data)
{
  Layer *layer;

  PetscFunctionBegin;
  PetscCall(GetTop(object, &layer));
  while (layer && layer->wrapper != wrapper) layer = layer->under;
  *(void **)data = layer ? layer->data : NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}
